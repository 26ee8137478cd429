"""The entry points of `bag` and `bag-debug`: their signals and their exit status."""

import gc
import signal
import sys
from functools import partial
from importlib import import_module


def _run(module: str, name: str) -> None:
    # A reader such as `head` that has had enough then ends this as it would any Unix tool.
    if broken_pipe := getattr(signal, "SIGPIPE", None):
        signal.signal(broken_pipe, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        # Only here, so that Ctrl-C during the imports is quiet too.
        from paddock_bags.entry import run_app

        app = import_module(module).app
        # The collector would go through all that was imported, again and again.
        gc.freeze()
        run_app(app, name)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


main = partial(_run, "paddock_bags.commands", "bag")
debug = partial(_run, "paddock_bags.debug_cli", "bag-debug")
