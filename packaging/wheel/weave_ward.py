"""The command `weave-ward`, which `uvx` and `pipx run` look for by the package's name.

It starts `weave`, the wheel's native binary. No hook runs this file.
"""

import os
import signal
import subprocess
import sys
from importlib.metadata import files
from pathlib import Path


def main() -> int:
    listed = [it for it in files("weave-ward") or [] if it.stem == "weave"]
    binaries = [path for it in listed if (path := Path(it.locate())).is_file()]
    if not binaries:
        print("error: weave's binary is gone; reinstall weave-ward", file=sys.stderr)
        return 2
    command = [os.path.abspath(binaries[0]), *sys.argv[1:]]
    if sys.platform == "win32":
        # The console sends Ctrl-C to the binary too.
        signal.signal(signal.SIGINT, lambda *_: None)
        return subprocess.call(command)
    else:
        # Python ignores these, which the binary would inherit.
        for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored, signal.SIG_DFL)
        os.execv(command[0], command)
