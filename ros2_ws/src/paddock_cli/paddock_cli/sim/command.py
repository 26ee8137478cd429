"""`paddock sim MISSION`: one simulated run, with its progress and its result."""

import json
import tempfile
import textwrap
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from paddock_cli.options import AsJson, Changes, Config, Profile, notices, screen, settings_from
from paddock_cli.sim.progress import RunProgress
from paddock_core.errors import InputError, naming
from paddock_core.processes import needs_linux, usable_cores
from paddock_core.settings import Settings
from paddock_core.settings.change import changed, parse_changes

if TYPE_CHECKING:
    from paddock_missions.score import Verdict
    from paddock_missions.stage import Stage


class Backend(StrEnum):
    FAST = "fast"
    ROS = "ros"
    GAZEBO = "gazebo"


class Perception(StrEnum):
    CAMERA = "camera"
    GEOMETRIC = "geometric"


class World(StrEnum):
    DEFAULT = "default"
    ROUGH = "rough"


LayoutFile = Annotated[
    Path | None,
    typer.Argument(
        metavar="FILE",
        help="The layout, or a recorded run to drive again; by default one is made from the seed.",
    ),
]
BackendFlag = Annotated[
    Backend,
    typer.Option(help="One process on a virtual clock, the real ROS graph, or that in Gazebo."),
]
PerceptionFlag = Annotated[
    Perception | None,
    typer.Option(help="The detector on rendered frames (the default), or a stand-in."),
]
WorldFlag = Annotated[
    World | None,
    typer.Option(help="`rough` draws the errors of a real team's car and floor from the seed."),
]
Seed = Annotated[
    int | None, typer.Option(metavar="N", help="Draws the symbols, room and car's errors.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where the run's folder goes; by default runs.")
]


def simulate(
    context: typer.Context,
    file: LayoutFile = None,
    backend: BackendFlag = Backend.FAST,
    perception: PerceptionFlag = None,
    world: WorldFlag = None,
    seed: Seed = None,
    out: Out = None,
    as_json: AsJson = False,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
    gui: Annotated[bool, typer.Option("--gui", help="Open Gazebo's window.")] = False,
) -> None:
    """Exits with 1 if the run is not clean."""
    from paddock_missions.spec import Node, load_spec, open_stage

    check_backend(backend)
    if gui and backend is not Backend.GAZEBO:
        raise InputError("--gui opens Gazebo's window, so it needs --backend gazebo")
    name = context.command.name or ""
    flags = run_flags(name, perception, out, world) | {"sim.seed": seed, "sim.gui": gui}
    flags["recorder.mode"] = "sim"
    if file and (file.is_dir() or file.suffix.lower() == ".mcap"):
        scratch = Path(context.with_resource(tempfile.TemporaryDirectory(prefix="paddock-run-")))
        own = settings_from(config, [], profile=profile) if config or profile else None
        settings, file = _drive_again(file, name, own, backend, scratch)
        given = {key: value for key, value in flags.items() if value is not None}
        settings = changed(settings, parse_changes(changes or []) | given)
    else:
        settings = settings_from(config, changes, flags, profile=profile)
    stage = open_stage(changed(settings, {"sim.arena": str(file or "")}), file, notices.print)
    settings = stage.settings
    setup = {"task": name, "backend": backend, **setup_keys(stage, backend)}
    with RunProgress(len(stage.symbols), Node.PLANNER in load_spec(name).components) as progress:
        from paddock_sim.fast import Car
        from paddock_sim.judging import judge, read_log
        from paddock_sim.tablet.script import ScriptedTablet

        tablet = ScriptedTablet(stage.arena, settings.task1, progress.hear)
        if backend is Backend.FAST:
            verdict = Car(stage).run(tablet, record=True)
        else:
            from paddock_cli.sim.ros_backend import run_on_ros

            folder = run_on_ros(settings, tablet, progress.say, backend is Backend.GAZEBO)
            verdict = judge(stage, read_log(stage, folder), tablet)
    if as_json:
        print(json.dumps({**setup, **verdict.as_json(), "wall_s": round(progress.wall_s, 3)}))
    else:
        _show(verdict, setup)
    if backend is Backend.ROS and not verdict.clean:
        _note_load()
    raise typer.Exit(0 if verdict.clean else 1)


def check_backend(backend: Backend) -> None:
    if backend is not Backend.FAST:
        needs_linux(f"--backend {backend}")


def _note_load() -> None:
    import psutil

    load, cores = psutil.getloadavg()[0], usable_cores()
    if load > 2 * cores:
        notices.print(f"The load is {load:.0f} on {cores} cores, which can make the nodes late.")


def _drive_again(
    path: Path, mission: str, own: Settings | None, backend: Backend, scratch: Path
) -> tuple[Settings, Path]:
    """The settings, with the fitted car as their truth, and the layout's file.

    The car believes what it did in that run, unless it is given its `own` settings.
    """
    from paddock_bags.explain.fitted_run import fitted_run
    from paddock_sim import rerun

    run, file = fitted_run(path, notices.print), scratch / "layout.json"
    with naming(run.path):
        layout = rerun.layout_of(run.analysis, mission, notices.print)
        file.write_text(json.dumps(layout), "utf-8")
        run.check_same_car(own or run.settings)
    truth = rerun.fitted_truth(run.fit, run.settings, backend is Backend.GAZEBO)
    return changed(rerun.beliefs_of(own or run.settings), truth), file


def run_flags(
    mission: str, perception: Perception | None, out: Path | None, world: World | None = None
) -> dict[str, object]:
    return {
        "sim.task": mission,
        "sim.world": world and world.value,
        "sim.geometric": perception and perception is Perception.GEOMETRIC,
        "recorder.runs_dir": out and str(out),
    }


def setup_keys(stage: "Stage", backend: Backend) -> dict[str, object]:
    """What the JSON of a run says of how it was made. It refuses a truth that cannot be applied."""
    from paddock_missions.spec import Node, load_spec
    from paddock_sim.truth import truth_of
    from paddock_sim.vehicle.geometric import describe_detector

    sim = stage.settings.sim
    world = {"world": sim.world, "truth": truth_of(stage, backend is Backend.GAZEBO)}
    if Node.PERCEPTION not in load_spec(sim.task).components:
        return {"perception": None, "seed": sim.seed, "detector": "none", **world}
    used = Perception.GEOMETRIC if sim.geometric else Perception.CAMERA
    detector = describe_detector(stage.settings)
    return {"perception": used, "seed": sim.seed, "detector": detector, **world}


def _show(verdict: "Verdict", setup: dict[str, Any]) -> None:
    for remark in verdict.remarks:
        screen.print(remark)
    grade, style = ("Clean", "bold green") if verdict.clean else ("Not clean", "bold red")
    seeing = "{perception} perception, " if setup["perception"] else ""
    world = "rough world, " if setup["world"] == World.ROUGH else ""
    how = ("{backend} backend, " + seeing + world + "seed {seed}").format_map(setup)
    screen.print(f"{grade}: {verdict.reason}, after {verdict.time_s:.1f} s ({how})", style=style)
    for blemish in verdict.blemishes:
        screen.print(f"  {blemish}")
    if verdict.disqualifications:
        screen.print(f"Score:       DISQUALIFIED: {'; '.join(verdict.disqualifications)}")
    elif verdict.headline:
        screen.print(f"Score:       {verdict.headline}")
    if cards := verdict.cards:
        screen.print(f"Cards read:  {verdict.cards_read} of {cards}, by {setup['detector']}")
    if truth := setup["truth"]:
        values = ", ".join(f"{name.split('.')[1]}={value:g}" for name, value in truth.items())
        screen.print(
            textwrap.fill(values, 80, initial_indent=f"{'Truth:':<13}", subsequent_indent=" " * 13)
        )
    if verdict.run_dir is None:
        screen.print("Run:         not recorded")
        return
    folder = Path(verdict.run_dir)
    screen.print(f"Run:         {folder}")
    for label, name in (("Path:", "path.png"), ("Photographs:", "photos/tiled.jpg")):
        if (folder / name).exists():
            screen.print(f"{label:<13}{folder / name}")
    if not verdict.clean:
        screen.print("`bag-debug RUN` explains it.")
