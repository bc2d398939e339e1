"""Runs inside the user's interpreter at exit, and names GPU memory that Python will never free.

It only looks. What it names is still counted as freed if a later step of the shutdown frees it.
"""

from __future__ import annotations

import _thread
import gc
import sys

TYPE_CHECKING = False  # importing typing would delay every exit
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

MAX_OBJECTS = 1_000_000
MAX_SEARCHES = 200
NUMBA_FINALIZERS = ("_alloc_finalizer.", "_hostalloc_finalizer.")


def address(pointer: Any) -> int:
    """Of an int, a ctypes pointer or one of cuda-bindings."""
    return int(pointer.value or 0) if hasattr(pointer, "value") else int(pointer)


def deferred_by_numba() -> Iterator[int]:
    """numba queues its frees and drops the queue at exit, when every array still alive joins it."""
    numba = sys.modules.get("numba.cuda.cudadrv.driver")
    if numba is None:
        return
    for device in numba.driver.devices.values():
        if device.primary_context is not None:
            queue = getattr(device.primary_context.memory_manager, "deallocations", None)
            for _, pointer, _ in list(getattr(queue, "_cons", ())):
                yield address(pointer)
    for pending in list(sys.modules["weakref"].finalize._registry.values()):
        free = pending.func
        if pending.atexit and getattr(free, "__qualname__", "").startswith(NUMBA_FINALIZERS):
            yield address(free.__closure__[free.__code__.co_freevars.index("ptr")].cell_contents)


def of_torch(tensor: Any) -> Iterator[int]:
    for each in (tensor, tensor.grad if tensor.is_leaf else None):
        if each is not None and each.is_cuda:
            yield each.untyped_storage().data_ptr()


def of_cupy(memory: Any) -> Iterator[int]:
    yield id(memory) if type(memory).__name__ == "PooledMemory" else memory.ptr


def of_drjit(array: Any) -> Iterator[int]:
    drjit = sys.modules["drjit"]
    if drjit.is_tensor_v(array):
        yield from of_drjit(array.array)
    elif drjit.depth_v(array) > 1:
        for part in array:
            yield from of_drjit(part)
    elif array.state == drjit.VarState.Evaluated:
        import ctypes

        prototype = ctypes.PYFUNCTYPE(
            ctypes.POINTER(ctypes.c_uint64), ctypes.py_object, ctypes.c_char_p
        )
        capsule = array.__dlpack__(stream=-1)  # of an evaluated array: no copy, and no waiting
        yield prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")[0]


def of_finalized(owner: Any) -> Iterator[int]:
    """A class with __del__ is taken to free the pointers among its attributes."""
    parts = gc.get_referents(owner)
    parts += [value for part in parts if type(part) is dict for value in part.values()]
    kinds = ("int", "c_void_p", "c_ulong", "CUdeviceptr")
    yield from {address(part) for part in parts if type(part).__name__ in kinds}


# By package and class: the handles that an instance frees when it dies.
OWNERS: dict[tuple[str, str], Callable[[Any], Iterable[int]]] = {
    ("cupy", "BaseMemory"): of_cupy,
    ("cupy", "MemoryPointer"): lambda pointer: of_cupy(pointer.mem),
    ("cupy", "ndarray"): lambda array: of_cupy(array.data.mem),
    ("drjit", "ArrayBase"): of_drjit,
    ("pycuda", "DeviceAllocation"): lambda memory: [int(memory)],
    ("pycuda", "PooledDeviceAllocation"): lambda block: [id(block)],
    ("pyopencl", "MemoryObject"): lambda memory: [memory.int_ptr],
    ("pyopencl", "PooledBuffer"): lambda block: [id(block)],
    ("pyopencl", "PooledSVM"): lambda block: [id(block)],
    ("pyopencl", "SVMAllocation"): lambda memory: [memory.svm_ptr],
    ("torch", "Tensor"): of_torch,
}


def reader_for(kind: type) -> Callable[[Any], Iterable[int]] | None:
    for base in kind.__mro__:
        reader = OWNERS.get((str(base.__module__).partition(".")[0], base.__name__))
        if reader:
            return reader
    return of_finalized if any("__del__" in vars(base) for base in kind.__mro__) else None


def is_installed(module: Any) -> bool:
    path = str(object.__getattribute__(module, "__dict__").get("__file__") or "/lib/python3")
    return "/lib/python3" in path or "-packages/" in path


class Reach:
    """The objects that the other threads' frames lead to, short of modules and installed code."""

    def __init__(self) -> None:
        self.objects: dict[int, object] = {}
        self.references: dict[int, int] = {}
        self.searches = 0
        pending = self.roots()
        modules = [each for each in list(sys.modules.values()) if issubclass(type(each), type(sys))]
        foreign = {id(module) for module in modules} if pending else set()
        for module in modules if pending else ():
            if module is not sys.modules["__main__"] and is_installed(module):
                foreign.add(id(object.__getattribute__(module, "__dict__")))
        while pending and len(self.objects) < MAX_OBJECTS:
            key = id(each := pending.pop())
            self.references[key] = self.references.get(key, 0) + 1
            if key not in self.objects and key not in foreign:
                self.objects[key] = each
                pending += gc.get_referents(each)

    @staticmethod
    def roots() -> list[object]:
        found: list[object] = []
        for thread, innermost in sys._current_frames().items():
            frame: Any = None if thread == _thread.get_ident() else innermost
            while frame:
                found.append(frame.f_globals)
                if (variables := frame.f_locals) is not frame.f_globals:
                    # Before Python 3.13 this is a copy, which refers to each value once more.
                    found += list(variables.values()) * (2 if type(variables) is dict else 1)
                frame = frame.f_back
        return found

    def has_stray_reference(self, key: int) -> bool:
        """Whether the object has more references than any Python object accounts for."""
        self.objects[0] = object()
        stray = (
            sys.getrefcount(self.objects[key])
            - sys.getrefcount(self.objects[0])
            - self.references[key]
        )
        if stray > 0 and self.searches < MAX_SEARCHES:
            self.searches += 1
            holders = gc.get_referrers(self.objects[key])
            outside = [
                each
                for each in holders
                if id(each) not in self.objects and each is not self.objects
            ]
            stray -= sum(id(part) == key for part in gc.get_referents(*outside))
        return stray > 0


def kept_by_daemon_threads() -> dict[int, int]:
    """Handles, and how many owners each has. Left out are those of an owner that has leaked."""
    reach = Reach()
    readers = {kind: reader_for(kind) for kind in set(map(type, reach.objects.values()))}
    owners: dict[int, int] = {}
    leaked: set[int] = set()
    for key in list(reach.objects):
        if not (reader := readers[type(reach.objects[key])]):
            continue
        has_leaked = reach.has_stray_reference(key)
        try:
            handles = list(reader(reach.objects[key]))
        except Exception:  # already released, or of a sort that has no memory
            continue
        leaked.update(handles if has_leaked else ())
        for handle in handles:
            owners[handle] = owners.get(handle, 0) + 1
    return {handle: count for handle, count in owners.items() if handle not in leaked}


def main(set_aside: Callable[[int, int, bool], None]) -> None:
    """set_aside takes a handle, the references accounted for, and whether its free is queued."""
    for handle, owners in kept_by_daemon_threads().items():
        set_aside(handle, owners, False)
    for pointer in deferred_by_numba():
        set_aside(pointer, 1, True)
