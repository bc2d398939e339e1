"""Where the compiled parts are."""

from __future__ import annotations

import os
from pathlib import Path


def mapped_file(ending: str) -> Path | None:
    for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).split("\n"):
        if line.endswith(ending):
            return Path(line[line.index("/") :])
    return None


def program() -> str:
    """The one that belongs to the loaded library, or else the wheel's, or else the PATH's."""
    import shutil

    library = mapped_file("/libgpuleak.so")
    for prefix in [*([library.parent.parent] if library else []), Path(__file__).parent]:
        if (prefix / "bin/gpuleak").exists():
            return str(prefix / "bin/gpuleak")
    return shutil.which("gpuleak") or "gpuleak"
