"""What shutdown.py can tell from a class about the GPU memory of its instances.

A framework's owners.py may define:

    OWNERS                    by class name: the handles that an instance owns
    POINTERS                  by class name: the address that an instance stands for
    is_held_natively(each)    whether the framework's native code explains a stray reference to it
    hidden_allocations(each)  how many allocations it may own that OWNERS does not give

Attributes are read past any hook of the class, so that none of the user's code runs.
"""

from __future__ import annotations

import gc
import sys

TYPE_CHECKING = False  # importing typing would delay every exit
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import ModuleType
    from typing import Any

    Reader = Callable[[Any], Iterable[int]]

Function = type(lambda: None)
Slot, Getter = type(vars(Function)["__globals__"]), type(vars(Function)["__code__"])
DEPTH = 5  # from an object to a pointer in a tuple in a dictionary in its own dictionary
MOST_FUNCTIONS = 100
FEW = 16
COLLECTIONS = [("builtins", name) for name in ("list", "tuple", "dict", "set")]
COLLECTIONS.append(("collections", "deque"))
LOWEST_ADDRESS = 1 << 16
MAX_CTYPES_SIZE = 4096
FARTHEST_BOUND = 8  # times what a container holds


def of_class(kind: type, name: str) -> Any:
    try:
        return vars(type)[name].__get__(kind)
    except AttributeError:
        return ""


def package_of(kind: type) -> str:
    module = of_class(kind, "__module__")
    return module.partition(".")[0] if type(module) is str else ""


def namespace(module: Any) -> dict[str, Any]:
    return vars(type(sys))["__dict__"].__get__(module)  # type: ignore[no-any-return]


def file_of(module: Any) -> str:
    path = namespace(module).get("__file__") if issubclass(type(module), type(sys)) else None
    return path if type(path) is str else ""


def is_installed(module: Any) -> bool:
    if module is sys.modules.get("__main__"):
        return False
    path = file_of(module)
    return not path or "/lib/python3" in path or "/lib64/python3" in path or "-packages/" in path


def words_of_ctypes(alike: list[Any]) -> list[int]:
    """One that does not own its memory may lie over an address that is no longer good."""
    base = next(each for each in type(alike[0]).__mro__ if each.__name__ == "_CData")
    size = sys.modules["_ctypes"].sizeof(type(alike[0]))
    if size % 8 or size > MAX_CTYPES_SIZE:
        return []
    owning = filter(vars(base)["_b_needsfree_"].__get__, alike)
    return memoryview(b"".join(owning)).cast("Q").tolist()


def within_numpy_array(array: Any) -> list[object]:
    base = sys.modules["numpy"].ndarray
    owner = base.base.__get__(array)
    if owner is not None:
        return [owner]
    holds_objects = base.dtype.__get__(array).kind == "O"
    return list(base.flat.__get__(array)) if holds_objects else []


def nearly_full_among(objects: list[Any]) -> list[object]:
    """The deques and lru_caches with a bound. One that is far off is no bound in practice."""
    deque = getattr(sys.modules.get("_collections"), "deque", None)
    cache = getattr(sys.modules.get("_functools"), "_lru_cache_wrapper", None)
    found = []
    for each in [each for each in objects if type(each) is deque or type(each) is cache]:
        bound, size = (each.maxlen, len(each)) if type(each) is deque else each.cache_info()[2:]
        if bound and bound <= FARTHEST_BOUND * size:
            found.append(each)
    return found


class Class:
    def __init__(self, kind: type, classes: Classes) -> None:
        self.kind, self.classes = kind, classes
        self.package = package_of(kind)
        self.bases = of_class(kind, "__mro__")
        self.names = [(package_of(base), of_class(base, "__name__")) for base in self.bases]
        self.framework = next(
            filter(None, (classes.frameworks.get(p) for p, _ in self.names)), None
        )
        self.is_class = ("builtins", "type") in self.names
        self.is_code = self.is_class or kind is Function or ("builtins", "module") in self.names
        self.is_collection = any(name in self.names for name in COLLECTIONS)
        self.is_greenlet = ("greenlet", "greenlet") in self.names
        self.finalizer = self.member("__del__")
        self.owned: Reader | None = self.from_frameworks("OWNERS")
        # Some objects do not show the collector what they refer to.
        self.hidden_referents = within_numpy_array if ("numpy", "ndarray") in self.names else None
        self.addresses: Callable[[list[Any]], list[int]] | None = None  # of a list of instances
        if ("_ctypes", "_CData") in self.names:
            self.addresses = words_of_ctypes
        elif pointer := self.from_frameworks("POINTERS"):
            self.addresses = lambda alike: list(map(pointer, alike))
        self.finalizer_names = self.names_in_finalizer() if type(self.finalizer) is Function else ()

    def member(self, name: str) -> Any:
        for base in self.bases:
            if name in (members := of_class(base, "__dict__")):
                return members[name]
        return None

    def from_frameworks(self, table: str) -> Any:
        for package, name in self.names:
            if found := getattr(self.classes.frameworks.get(package), table, {}).get(name):
                return found
        return None

    def names_in_finalizer(self) -> set[str]:
        """The names and strings that __del__ uses, itself or through methods and functions."""
        names: set[str] = set()
        pending, seen = [self.finalizer], {id(self.finalizer)}
        while pending and len(seen) < MOST_FUNCTIONS:
            function = pending.pop()
            code = function.__code__
            used = {*code.co_names, *(each for each in code.co_consts if type(each) is str)}
            names |= used
            scopes = [function.__globals__, *(of_class(base, "__dict__") for base in self.bases)]
            for found in [scope[name] for scope in scopes for name in used if name in scope]:
                found = found.fget if type(found) is property else found
                if type(found) is Function and id(found) not in seen:
                    seen.add(id(found))
                    pending.append(found)
        return names

    def attributes(self, each: Any, names: Iterable[str]) -> list[object]:
        """Those that lie in its dictionary or its slots."""
        found = []
        for member in map(self.member, names):
            try:
                found += [member.__get__(each)] if type(member) is Slot else []
            except AttributeError:  # the slot is empty
                continue
        descriptors = (of_class(base, "__dict__").get("__dict__") for base in self.bases)
        native = next((one for one in descriptors if type(one) in (Slot, Getter)), None)
        stored = native.__get__(each) if native else {}
        return found + [stored[name] for name in names if name in stored]

    def freed_by_finalizer(self, owner: Any) -> list[int]:
        """A class's __del__ is taken to free the pointers that it names."""
        return self.classes.addresses_within([owner], self.finalizer_names)

    def path_of_code(self) -> str:
        """How the paths start of the code that would allocate for an instance; "" for none."""
        module = sys.modules.get(self.package)
        path = file_of(module)
        if is_installed(module) or path.endswith(".so"):
            return path.removesuffix("__init__.py")
        if type(self.finalizer) is Function:
            return str(self.finalizer.__code__.co_filename)
        native_file = file_of(sys.modules.get(of_class(self.kind, "__module__")))
        return native_file if native_file.endswith(".so") else ""

    def hidden_allocations(self, each: Any) -> int:
        count = getattr(self.framework, "hidden_allocations", None)
        return int(count(each)) if count else int(not self.owned)

    def is_held_natively(self, each: Any) -> bool:
        """Native code keeps callbacks, frames and namespaces, but has no use for a stray list."""
        if test := getattr(self.framework, "is_held_natively", None):
            return bool(test(each))
        if self.is_class or self.is_greenlet or ("_ctypes", "CFuncPtr") in self.names:
            return True
        is_standard = self.package in sys.builtin_module_names or self.package == "functools"
        return is_standard and self.kind not in (list, tuple)


class Classes:
    def __init__(self, frameworks: dict[str, ModuleType]) -> None:
        self.frameworks = frameworks
        self.known: dict[int, Class] = {}
        self.large_and_read: set[int] = set()

    def of(self, each: object) -> Class:
        key = id(type(each))  # a metaclass may have a hash of its own
        if key not in self.known:
            self.known[key] = Class(type(each), self)
        return self.known[key]

    def is_unread(self, collection: object) -> bool:
        """A table that all owners share, such as their pool's, is read for the first alone."""
        if id(collection) in self.large_and_read:
            return False
        if len(gc.get_referents(collection)) > FEW:
            self.large_and_read.add(id(collection))
        return True

    def addresses_within(self, level: list[Any], names: Iterable[str] = ()) -> list[int]:
        """Of the pointers a few steps below the objects; by these attributes, if any are named."""
        found: list[int] = []
        for _ in range(DEPTH):
            # By class, so that a million alike cost no Python code each.
            examples = dict(zip(map(id, map(type, level)), level))
            below: list[Any] = []
            for example in examples.values():
                kind = self.of(example)
                alike: list[Any] = [each for each in level if type(each) is kind.kind]
                if kind.kind is int:
                    found += [each for each in alike if LOWEST_ADDRESS <= each < 1 << 64]
                elif kind.addresses:
                    found += kind.addresses(alike)
                elif kind.is_code:
                    continue
                elif names and not kind.is_collection:
                    below += [part for each in alike for part in kind.attributes(each, names)]
                else:
                    below += gc.get_referents(*(filter(self.is_unread, alike) if names else alike))
            level = list(dict(zip(map(id, below), below)).values())
        return found
