"""What a block of code left behind."""

from __future__ import annotations

import functools
import gc
import inspect
import sys
from collections.abc import Callable
from typing import TypeVar

from gpuleak import _native

_Result = TypeVar("_Result")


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


class no_leaks:
    """Raises LeakError if more than max_leak of what the block allocated is still alive after it.

    Garbage in cycles is collected before that is decided. It also decorates plain functions.
    """

    def __init__(self, max_leak: int | str = 0) -> None:
        self._allowed = _native.to_bytes(max_leak)

    def __enter__(self) -> None:
        self._scope = begin()

    def __exit__(self, raised: object, *details: object) -> None:
        __tracebackhide__ = True
        if raised is None and (error := leak_since(self._scope, self._allowed)):
            raise error

    def __call__(self, function: Callable[..., _Result]) -> Callable[..., _Result]:
        runs_later = (
            inspect.iscoroutinefunction,
            inspect.isgeneratorfunction,
            inspect.isasyncgenfunction,
        )
        if any(test(function) for test in runs_later):
            raise TypeError("its body runs after the call; put `with no_leaks():` inside it")

        @functools.wraps(function)
        def checked(*arguments: object, **keywords: object) -> _Result:
            with no_leaks(self._allowed):
                return function(*arguments, **keywords)

        return checked
