"""`paddock settings`: the settings as a robot.yaml, or as the manual's reference page."""

from itertools import groupby
from typing import Annotated

import typer

from paddock_cli.options import Changes, Config, settings_from
from paddock_core.settings.change import DECLARATIONS
from paddock_core.settings.robot_yaml import dump_settings, yaml_value

_HEAD = """\
# Settings

One `robot.yaml` serves all nodes. It is a standard ROS parameter file, and what it leaves out keeps
its default. An unknown or out-of-range setting stops start-up with its name.

```sh
scripts/run paddock settings > my-robot.yaml
scripts/run paddock launch task1 config:=my-robot.yaml
scripts/run paddock sim task1 ARENA --config my-robot.yaml --set planner.vantages=5
```

`paddock settings --reference` writes this page from the declarations in `paddock_core/settings`.
"""


def show(
    reference: Annotated[
        bool, typer.Option("--reference", help="Print units and ranges too, as Markdown.")
    ] = False,
    config: Config = None,
    changes: Changes = None,
) -> None:
    """Print every setting, as a robot.yaml to save and edit."""
    print(reference_page() if reference else dump_settings(settings_from(config, changes)), end="")


def reference_page() -> str:
    lines = [_HEAD.rstrip()]
    for section, names in groupby(DECLARATIONS, lambda name: name.split(".")[0]):
        lines += [
            "",
            f"## {section}",
            "",
            "| name | default | range | meaning |",
            "| --- " * 4 + "|",
        ]
        for name in names:
            entry = DECLARATIONS[name]
            default = f"`{yaml_value(entry.default)}` {entry.unit}".strip()
            limits = "{} to {}".format(*entry.limits) if entry.limits else ""
            lines.append(f"| `{name.split('.')[1]}` | {default} | {limits} | {entry.help} |")
    return "\n".join(lines) + "\n"
