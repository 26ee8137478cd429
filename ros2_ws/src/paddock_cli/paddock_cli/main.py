"""The entry point of `paddock`: its signals and its exit status."""

import signal
import sys

from paddock_core.processes import ending_signals


def main() -> None:
    # Either signal unwinds the stack, which closes the recording and ends the nodes.
    for number in ending_signals():
        signal.signal(number, _interrupt)
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _run() -> None:
    # Only here, so that Ctrl-C during these imports is quiet too.
    from paddock_cli.commands import app
    from paddock_cli.options import notices
    from paddock_core.errors import InputError

    try:
        app(prog_name="paddock")
    except (InputError, OSError) as error:
        notices.print(f"paddock: {error}", style="red")
        sys.exit(2)


def _interrupt(*_: object) -> None:
    # An impatient second Ctrl-C must not cut that clean-up short; it is bounded in time.
    for number in ending_signals():
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
