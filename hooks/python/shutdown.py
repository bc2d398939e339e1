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

MAX_OBJECTS = 200_000
POINTER_TYPES = ("int", "c_void_p", "c_ulong", "CUdeviceptr")
ATOMS = frozenset([int, float, str, bytes, bool, type(None)])
MAX_SEARCHES = 200
NUMBA_FINALIZERS = ("_alloc_finalizer.", "_hostalloc_finalizer.")


def address(pointer: Any) -> int:
    """Of an int, a ctypes pointer or one of cuda-bindings."""
    return int(pointer.value or 0) if hasattr(pointer, "value") else int(pointer)


def about_to_be_deferred() -> Iterator[int]:
    """At exit every array of numba's that is still alive joins its queue of frees."""
    if "numba.cuda.cudadrv.driver" not in sys.modules:
        return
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


def names_in_finalizer(kind: type) -> set[str]:
    """The names that __del__ uses, itself or through the class's other methods."""
    names, pending = set(), ["__del__"]
    while pending:
        if (name := pending.pop()) not in names:
            names.add(name)
            for base in kind.__mro__:
                method = vars(base).get(name)
                method = method.fget if type(method) is property else method
                pending += method.__code__.co_names if type(method) is type(address) else ()
    return names


def finalizer_reader(kind: type) -> Callable[[Any], Iterable[int]]:
    """A class's __del__ is taken to free the pointers that it names."""
    names = names_in_finalizer(kind)
    slots = [
        vars(base)[name]
        for base in kind.__mro__
        for name in names & set(vars(base).get("__slots__", ()))
    ]

    def read(owner: Any) -> set[int]:
        attributes = object.__getattribute__(owner, "__dict__") if kind.__dictoffset__ else {}
        parts = [attributes[name] for name in names & set(attributes)]
        parts += [slot.__get__(owner) for slot in slots]
        parts += gc.get_referents(*(part for part in parts if type(part) in (list, tuple, dict)))
        return {address(part) for part in parts if type(part).__name__ in POINTER_TYPES}

    return read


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
    return finalizer_reader(kind) if any("__del__" in vars(base) for base in kind.__mro__) else None


def is_installed(module: Any) -> bool:
    path = str(object.__getattribute__(module, "__dict__").get("__file__") or "/lib/python3")
    return "/lib/python3" in path or "-packages/" in path


def referents(objects: list[Any]) -> list[object]:
    """Without the contents of huge containers, which are data; with what NumPy's arrays hide."""
    found = gc.get_referents(
        *(
            each
            for each in objects
            if type(each) not in (list, tuple, dict, set) or len(each) < MAX_OBJECTS // 4
        )
    )
    array_type = getattr(sys.modules.get("numpy"), "ndarray", None)
    for array in objects:
        if type(array) is array_type:
            holds_objects = array.base is None and array.dtype.kind == "O"
            found += array.ravel().tolist() if holds_objects else [array.base]
    return found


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
        while pending:  # nearest first, in case there are too many
            level = []
            for each in pending:
                if type(each) not in ATOMS and (key := id(each)) not in foreign:
                    self.references[key] = self.references.get(key, 0) + 1
                    if key not in self.objects and len(self.objects) < MAX_OBJECTS:
                        self.objects[key] = each
                        level.append(each)
            pending = referents(level)

    @staticmethod
    def roots() -> list[object]:
        found: list[object] = []
        for thread, innermost in sys._current_frames().items():
            frame: Any = None if thread == _thread.get_ident() else innermost
            while frame:
                found.append(frame.f_globals)
                if (variables := frame.f_locals) is not frame.f_globals:
                    # The call holds each value once more, and before Python 3.13 so does this copy.
                    found += list(variables.values()) * (3 if type(variables) is dict else 2)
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
    for pointer in about_to_be_deferred():
        set_aside(pointer, 1, True)
    for handle, owners in kept_by_daemon_threads().items():
        set_aside(handle, owners, False)
