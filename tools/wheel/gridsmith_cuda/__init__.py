"""The `gridsmith` command is a native program. This package only tells it which Python it was installed into."""

import os
import sys


def python() -> None:
    """The command `gridsmith-python`, which becomes this environment's interpreter."""
    os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
