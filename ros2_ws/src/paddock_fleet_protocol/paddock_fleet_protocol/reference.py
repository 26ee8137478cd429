"""Writes the JSON Schemas of v2.1, from `definition`."""

import argparse
import inspect
import json
from pathlib import Path
from typing import Any

import msgspec

from paddock_fleet_protocol.definition import ARGUMENTS, DOWN, UP, Body, Command, Envelope
from paddock_fleet_protocol.v2 import topic_of

SCHEMAS = "fleet-protocol"
STREAMS = [(way, *stream) for way, each in (("up", UP), ("down", DOWN)) for stream in each.items()]


def write_schemas(docs: Path) -> None:
    (docs / SCHEMAS).mkdir(exist_ok=True)
    for stale in (docs / SCHEMAS).glob("*.schema.json"):
        stale.unlink()
    for way, stream, body in STREAMS:
        text = json.dumps(schema_of(body), indent=2, ensure_ascii=False)
        (docs / SCHEMAS / f"{way}-{stream}.schema.json").write_text(text + "\n", "utf-8")


def schema_of(body: type[Body]) -> dict[str, Any]:
    """Of a whole message. A command's also checks the arguments of the commands that it knows."""
    arguments = ARGUMENTS if body is Command else {}
    envelope = Envelope[body]  # type: ignore[valid-type]
    (root, *others), parts = msgspec.json.schema_components([envelope, *arguments.values()])
    message = parts.pop(root["$ref"].rpartition("/")[2])
    if arguments:
        parts[Command.__name__]["allOf"] = [
            {"if": {"properties": {"name": {"const": name}}}, "then": {"properties": {"args": ref}}}
            for name, ref in zip(arguments, others, strict=True)
        ]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **message,
        "title": topic_of("{facility}", "{cart}", body),
        "description": inspect.getdoc(body),
        "$defs": parts,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs", type=Path, help="the folder of the manual")
    try:
        write_schemas(parser.parse_args().docs)
    except OSError as error:
        parser.error(f"cannot write {error.filename}: {error.strerror}")
