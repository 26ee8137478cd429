"""Plans, reads pictures, simulates runs and opens recorded ones, with no ROS.

Each answer is the plain value that the matching command prints with `--json`. The libraries
behind a name load only when it is called, so `import paddock` is quick.
"""

from paddock.detection import Detector
from paddock.planning import plan
from paddock.runs import Run, open_run, simulate
from paddock.settings import load_settings
from paddock_core.errors import InputError

__all__ = ["Detector", "InputError", "Run", "load_settings", "open_run", "plan", "simulate"]
