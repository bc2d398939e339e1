"""What a block of code left behind."""

from __future__ import annotations

import contextlib
import gc
import sys
from collections.abc import Iterator

from gpuleak import _native


class LeakError(AssertionError):
    """A block left GPU memory behind. The message is the report."""

    leaked_bytes = 0


def _empty_blind_caches() -> None:
    """gpuleak cannot tell the idle memory of these two from what is in use."""
    if drjit := sys.modules.get("drjit"):
        drjit.flush_malloc_cache()
    if numba := sys.modules.get("numba.cuda.cudadrv.driver"):
        for device in numba.driver.devices.values():
            if device.primary_context is not None:
                getattr(device.primary_context.memory_manager, "deallocations", []).clear()


def begin() -> int:
    scope = _native.scope_begin()
    _empty_blind_caches()
    return scope


def leak_since(scope: int, allowed: int) -> LeakError | None:
    left, report = _native.scope_end(scope)
    if left > allowed:
        gc.collect()
        _empty_blind_caches()
        left, report = _native.scope_end(scope)
    if left <= allowed:
        return None
    error = LeakError(report.replace("(limit 0)", f"(limit {allowed:,})"))
    error.leaked_bytes = left
    return error


@contextlib.contextmanager
def no_leaks(max_leak: int | str = 0) -> Iterator[None]:
    """Raises LeakError if more than max_leak of what the block allocated is still alive after it.

    Garbage in cycles is collected before that is decided. It also works as a decorator.
    """
    __tracebackhide__ = True
    allowed, scope = _native.to_bytes(max_leak), begin()
    yield
    if error := leak_since(scope, allowed):
        raise error
