"""The entry point of `paddock`: its signals and its exit status."""

import atexit
import gc
import signal
import sys

from paddock_core.processes import ending_signals

# Allocations between two collections. At Python's 700, imports spend their time in the collector.
_COLLECT_AFTER = 50_000
_COMPILER = {
    "win32": 'the Microsoft C++ Build Tools, with "Desktop development with C++"',
    "darwin": "Apple's tools, with `xcode-select --install`",
}.get(sys.platform, "gcc and Python's headers, as with `sudo apt install gcc python3-dev`")
_NO_SIMULATOR = (
    "the simulator runs the firmware's C, which was not compiled when Paddock was installed. "
    f"Install {_COMPILER}. Then run `pip install -v .` in Paddock's folder again"
)


def main() -> None:
    gc.set_threshold(_COLLECT_AFTER)
    # Or the interpreter's end would take apart, one by one, all the objects that were imported.
    atexit.register(gc.freeze)
    # Either signal unwinds the stack, which closes the recording and ends the nodes.
    for number in ending_signals():
        signal.signal(number, _interrupt)
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _run() -> None:
    # Only here, so that Ctrl-C during these imports is quiet too.
    from paddock_bags.entry import run_app
    from paddock_cli.commands import app
    from paddock_cli.options import notices
    from paddock_core.errors import InputError

    try:
        run_app(app, "paddock")
    except (InputError, OSError, ModuleNotFoundError) as error:
        cause = _NO_SIMULATOR if _lacks_simulator(error) else error
        if isinstance(cause, ModuleNotFoundError):
            raise
        notices.print(f"paddock: {cause}", style="red")
        sys.exit(2)


def _lacks_simulator(error: BaseException | None) -> bool:
    """A mission's parts are loaded by name, which puts the failure inside an InputError."""
    if isinstance(error, ModuleNotFoundError):
        return error.name == "paddock_sim._firmware"
    return error is not None and _lacks_simulator(error.__cause__)


def _interrupt(*_: object) -> None:
    # An impatient second Ctrl-C must not cut that clean-up short; it is bounded in time.
    for number in ending_signals():
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
