"""The preloaded library and the gpuleak program."""

from __future__ import annotations

import ctypes
import functools
import os
import subprocess

from gpuleak._paths import mapped_file, program

_NO_VERDICT = 2
_UNCHECKED = -1


class NotCheckedError(RuntimeError):
    """gpuleak cannot say whether anything leaked; the message says why."""


@functools.cache
def _process() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def is_loaded() -> bool:
    """Whether libgpuleak.so is preloaded into this process."""
    return hasattr(_process(), "gpuleak_is_loaded")


def library() -> ctypes.CDLL:
    if not is_loaded():
        raise NotCheckedError(
            "libgpuleak.so is not loaded, so nothing can be checked. Start the program with\n"
            "    gpuleak run -- python ...\nor with\n"
            '    LD_PRELOAD="$(gpuleak --preload-path)" python ...'
        )
    return _process()


def run(*words: str) -> str:
    """The output of a gpuleak command, which none of this run's options affect."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GPULEAK_", "LD_PRELOAD"))
    }
    done = subprocess.run([program(), *words], env=variables, capture_output=True, check=False)
    if done.returncode == _NO_VERDICT or done.returncode < 0:
        raise NotCheckedError(done.stderr.decode(errors="replace").strip())
    return os.fsdecode(done.stdout) if words[0] == "--preload-path" else done.stdout.decode()


def preload_path() -> str:
    """What to put in LD_PRELOAD."""
    return run("--preload-path").rstrip("\n")


@functools.cache
def to_bytes(size: int | str) -> int:
    if isinstance(size, int) and size >= 0:
        return size
    try:
        return int(run("bytes", str(size).strip()))
    except NotCheckedError as error:
        raise ValueError(str(error)) from None


def report_now() -> None:
    """Writes a report where the options say, and carries on."""
    library().gpuleak_report_now()


_seen_gpu = False


def has_seen_gpu() -> bool:
    global _seen_gpu
    _seen_gpu = _seen_gpu or mapped_file(".record") is not None
    return _seen_gpu


def scope_begin() -> int:
    return int(library().gpuleak_scope_begin())


def scope_excuse(scope: int) -> None:
    library().gpuleak_scope_excuse(scope)


def scope_end(scope: int) -> tuple[int, str]:
    """The bytes left since the scope began, and the report on them."""
    end = library().gpuleak_scope_end
    end.restype = ctypes.c_int64
    pointer = ctypes.c_char_p()
    left = end(scope, ctypes.byref(pointer))
    report = (pointer.value or b"").decode(errors="replace").rstrip()
    library().free(pointer)
    if left == _UNCHECKED:
        raise NotCheckedError(
            report or "gpuleak could not record this process; see its report at exit"
        )
    return left, report
