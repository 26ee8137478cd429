"""What a replay found, as plain values and in the terminal."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from paddock_bags.explain.timeline import shorten
from paddock_bags.read.locate import Recording
from paddock_bags.replay.difference import Findings
from paddock_bags.terminal import say


def result(
    recording: Recording, findings: Findings, changed: Mapping[str, object], unread: list[str]
) -> dict[str, Any]:
    in_order = sorted(findings.differences.values(), key=lambda difference: difference.t)
    differences = [_for_json(asdict(d) | {"t": round(d.t, 3)}) for d in in_order]
    return {
        "run": str(recording.path),
        "same": not differences,
        "first_difference": differences[0] if differences else None,
        "differences": differences,
        "compared": findings.compared,
        "method": "journal",
        "changed_settings": dict(changed),
        "untested_settings": unread,
        "warnings": findings.warnings,
    }


def _for_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _for_json(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_for_json(inner) for inner in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if isinstance(value, str | int | float | None) else repr(value)


def show(result: dict[str, Any]) -> None:
    for name, (recorded, replayed) in result["changed_settings"].items():
        say(f"{name} is {replayed}, and was {recorded}")
    for name, count in result["compared"].items():
        say(f"{name}: {count} outputs agree")
    for warning in result["warnings"]:
        say(f"warning: {warning}", "yellow")
    replayed = " and ".join(result["compared"])
    for name in result["untested_settings"]:
        text = f"The change of {name} was not tested: only {replayed} ran again, and never read it."
        say(text, "bold red")
    if result["same"] and result["changed_settings"]:
        say(f"No output of {replayed} differs. No other node ran again.")
    elif result["same"]:
        say("No difference.", "bold green")
    for number, found in enumerate(result["differences"]):
        place = " ".join(filter(None, (found["channel"], found["field"])))
        cause = f", in answer to {found['answering']}" if found["answering"] else ""
        lead, style = ("Then", "") if number else ("First difference", "bold red")
        line = f"{lead} at {found['t']:.3f} s: {found['component']}, {place}{cause}"
        say(line, style)
        for side in "recorded", "replayed":
            say(f"  {side}  {_text(found[side])}")


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.9g}"
    return shorten(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
