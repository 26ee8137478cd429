"""Makes Linux look like Windows or macOS to Paddock, in each Python that has this on its path.

The standard library and the dependencies have code of their own for each system, and must keep
Linux's names to run here. So a name is missing only for Paddock's modules. `laptop.py` starts it.
"""

import asyncio
import builtins
import errno
import fcntl
import importlib
import json
import os
import select
import shutil
import stat
import sys
import tempfile
import time
import types
import warnings
from contextlib import suppress
from pathlib import Path

FOLDER = Path(os.environ["PADDOCK_OTHER_SYSTEM"])
SYSTEM = json.loads((FOLDER / "system.json").read_text("utf-8"))
STANDARD_LIBRARY = sys.stdlib_module_names | {__name__}
LINUX_FOLDERS = "/proc", "/sys", "/dev/shm", "/run"
CLOCK_STEP_S = 1 / 64


def note(name, text):
    with (FOLDER / name).open("a", encoding="utf-8") as file:
        print(text, file=file)


def refuse(error):
    """It is noted too, because Paddock may go on without what failed."""
    note("refused", repr(error))
    raise error


def is_paddock(frame):
    return frame.f_globals.get("__name__", "").startswith("paddock")


def for_paddock():
    """Whether the standard library is at work for Paddock, and not for a dependency."""
    frame = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in STANDARD_LIBRARY:
        frame = frame.f_back
    return bool(frame) and is_paddock(frame)


def seen_as(module, name, value):
    """Paddock gets `value` for this name, or with `...` an AttributeError."""

    def get(module):
        ours = is_paddock(sys._getframe(1))
        if name not in vars(module) or (ours and value is ...):
            raise AttributeError(name)
        return value if ours else vars(module)[name]

    if type(module) is types.ModuleType:
        module.__class__ = type("module", (types.ModuleType,), {})
    setattr(type(module), name, property(get, lambda m, new: vars(m).update({name: new})))


def guarded(importer):
    def load(name, *rest, **more):
        if name in SYSTEM["modules"] and is_paddock(sys._getframe(1)):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        module = importer(name, *rest, **more)
        if name in SYSTEM["names"] and name in sys.modules:
            for each in SYSTEM["names"].pop(name):
                seen_as(sys.modules[name], each, ...)
        return module

    return load


def on_both(event, arguments):
    if event == "os.fork":
        refuse(OSError("fork"))
    if event in ("open", "os.scandir", "os.listdir") and isinstance(arguments[0], str | Path):
        path = f"{arguments[0]}/"
        if path.startswith(tuple(f"{each}/" for each in LINUX_FOLDERS)) and for_paddock():
            raise PermissionError(errno.EACCES, "there is no such folder here", path)
    if event == "socket.bind" and str(arguments[1]).startswith("\0") and for_paddock():
        refuse(OSError("an abstract socket"))


def open_files():
    # As bytes, which `on_both` lets through.
    for descriptor in os.scandir(b"/proc/self/fd"):
        with suppress(OSError):
            yield Path(os.fsdecode(descriptor.path)).readlink()


def on_windows(event, arguments):
    if event == "os.symlink":
        refuse(PermissionError("a symbolic link needs an administrator"))
    count = {"open": 1, "os.mkdir": 1, "os.remove": 1, "os.rmdir": 1, "os.rename": 2}.get(event, 0)
    for given in arguments[:count]:
        if not isinstance(given, str | Path):
            continue
        path = Path(given).absolute()
        if set(path.name) & set('<>:"|?*') and for_paddock():
            refuse(OSError(errno.EINVAL, "no file can have that name", str(path)))
        if event == "open":
            if arguments[1] is None and path.is_dir() and for_paddock():
                refuse(PermissionError(errno.EACCES, "a folder cannot be opened", str(path)))
        elif event != "os.mkdir" and any(file.is_relative_to(path) for file in open_files()):
            refuse(PermissionError(errno.EACCES, "it is open, or holds an open file", str(path)))


def fsync(file):
    if fcntl.fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
        refuse(OSError(errno.EBADF, "fsync of a file that is open for reading"))
    os.fsync(file)


def select_sockets(*arguments):
    files = [getattr(f, "fileno", lambda f=f: f)() for each in arguments[:3] for f in each]
    if not files or not all(stat.S_ISSOCK(os.fstat(file).st_mode) for file in files):
        refuse(OSError("select takes one socket or more, and nothing else"))
    return select.select(*arguments)


def no_signal_handler(*_):
    if is_paddock(sys._getframe(1)):
        refuse(NotImplementedError("add_signal_handler"))
    raise NotImplementedError


note("processes", " ".join(sys.orig_argv))
seen_as(sys, "platform", SYSTEM["platform"])
builtins.__import__ = guarded(builtins.__import__)
importlib.import_module = guarded(importlib.import_module)
sys.addaudithook(on_both)
if SYSTEM["platform"] == "win32":
    sys.addaudithook(on_windows)
    seen_as(os, "fsync", fsync)
    seen_as(select, "select", select_sockets)
    seen_as(time, "monotonic", lambda: time.monotonic() // CLOCK_STEP_S * CLOCK_STEP_S)
    asyncio.SelectorEventLoop.add_signal_handler = no_signal_handler
    tempfile.TemporaryFile = tempfile.NamedTemporaryFile
    shutil._use_fd_functions = False
    warnings.filterwarnings("ignore", category=EncodingWarning)
    warnings.filterwarnings("error", category=EncodingWarning, module="paddock")
