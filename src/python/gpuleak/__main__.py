"""The gpuleak command, which is the compiled program."""

import os
import signal
import sys
from pathlib import Path

from gpuleak._paths import program


def main() -> None:
    # Undo what Python's start-up did, or the checked command would inherit it.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if b"\0LC_CTYPE=" not in b"\0" + Path("/proc/self/environ").read_bytes():
        os.environ.pop("LC_CTYPE", None)
    os.execv(program(), ["gpuleak", *sys.argv[1:]])


if __name__ == "__main__":
    main()
