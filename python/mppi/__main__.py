"""The `mppi` command."""

import os
import signal
import sys

from . import _core


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would not run until the program ends
    return _core.run_program([b"mppi", *map(os.fsencode, sys.argv[1:])])


if __name__ == "__main__":
    sys.exit(main())
