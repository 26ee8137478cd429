"""Copies the newest runs from the car with rsync."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from paddock_bags.read.catalogue import Run, newest, read_run, runs_in
from paddock_bags.run_folder import RUN_INFO
from paddock_core.errors import InputError, os_errors_as

_SILENT_FOR_S = 60
# A draft of the recorder's was renamed while rsync looked.
_FILE_VANISHED = 24
_ONLY_NOTES = "--include=/*/", f"--include=/*/{RUN_INFO}", "--exclude=*", "--max-size=1m"


def pull(
    source: str, count: int, folder: Path, shell: str | None = None, progress: bool = False
) -> tuple[list[Path], list[str]]:
    """The copies, oldest first, and what is wrong with any run that was passed over."""
    if not source or source.startswith("-") or "@-" in source.partition(":")[0]:
        raise InputError(f"--from {source!r}: expected HOST:DIR or a folder")
    if Path(source).resolve() == folder.resolve():
        raise InputError(f"--from {source}: that is the folder into which the runs are copied")
    # `HOST:` alone and `HOST:~` are the home folder there. No shell will see the `~`.
    inside = re.sub(r"^([^/]+:)(~(/+|$)|$)", r"\1./", source).removesuffix("/") + "/"
    options = ["--rsh", shell] if shell else []
    with TemporaryDirectory() as notes:
        _rsync(inside, Path(notes), [*options, "--prune-empty-dirs", *_ONLY_NOTES])
        runs, problems = runs_in(Path(notes))
    wanted = [run for run in newest(runs, count) if not run.idle]
    names = [run.folder.name for run in wanted]
    problems = [problem.replace(f"{notes}/", inside) for problem in problems]
    if not names:
        raise InputError("; ".join([f"{source}: holds no run", *problems]))
    for run in wanted:
        _check_place(run, folder / run.folder.name)
    with os_errors_as(f"{folder}: cannot be made"):
        folder.mkdir(parents=True, exist_ok=True)
    options += ["--files-from=-", "--from0", "--exclude=*.new", "--partial-dir=.partial"]
    options += ["--info=progress2"] * progress
    _rsync(inside, folder, options, "".join(f"./{name}\0" for name in names), progress)
    return [folder / name for name in names], problems


def _check_place(run: Run, place: Path) -> None:
    """Runs that people have renamed may share a name."""
    started = run.info.get("started")
    if (place / RUN_INFO).exists() and read_run(place).info.get("started") != started:
        raise InputError(f"{place}: another run has that name; rename it, or choose another --to")


def _rsync(
    source: str, target: Path, options: list[str], names: str = "", progress: bool = False
) -> None:
    # With no --links, nothing that the other machine sends can point out of the target.
    command = ["rsync", "--recursive", "--times", "--protect-args", f"--timeout={_SILENT_FOR_S}"]
    try:
        done = subprocess.run(
            [*command, *options, "--", source, f"{target.absolute()}/"],
            input=names,
            stdout=sys.stderr if progress else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            errors="surrogateescape",
        )
    except FileNotFoundError as error:
        raise InputError("rsync is not installed; both machines need it") from error
    if done.returncode not in (0, _FILE_VANISHED):
        said = "; ".join(done.stderr.strip().splitlines()[:2])
        raise InputError(f"{source}: rsync failed with status {done.returncode}: {said}")
