"""Runs inside the user's interpreter as the script ends, and finds who owns the GPU memory.

It only looks. Each object is put in the first of these places from which it can be reached:

    PROGRAM   the user's modules and the threads' frames
    LIBRARY   installed modules, and whatever native code holds, such as a callback
    BOUNDED   a cache or a queue of a fixed size, which is not far from full
    LOST      objects that only a stray reference keeps alive
    GARBAGE   dead cycles

What an object owns is accounted for unless the object is lost. It still counts as freed if the
shutdown frees it.
"""

from __future__ import annotations

import _thread
import gc
import sys

TYPE_CHECKING = False  # importing typing would delay every exit
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import ModuleType
    from typing import Any, Protocol

    class Native(Protocol):
        """graph.c and claims.c. A walk returns what it newly met, but for atoms and containers."""

        def start(self, *functions_and_types: object) -> None: ...
        def reach(self, roots: list[Any], roots_count: bool, claims: bool, mark: int) -> list[Any]:
            """Walks up to classes and counts references. It may claim what integers point to."""

        def count(self, roots: list[Any]) -> list[Any]:
            """Counts references, and leaves the objects for a later walk to reach."""

        def ring_of(self, member: object) -> list[Any]:
            """All that is in the same generation of the collector."""

        def stop_at(self, objects: list[Any]) -> None: ...
        def unreached(self, objects: list[Any]) -> list[Any]: ...
        def strays(self, objects: list[Any], callers_references: int) -> list[Any]:
            """Those that have more references than were counted."""

        def claim(self, handle: int, claim: str, owners: int, mark: int) -> bool:
            """False if no such resource lives."""

        def claim_if_surviving(self, owner: object, handle: int) -> None: ...
        def survivors_of(self, path: bytes) -> int:
            """A counter for objects of the code at that path; 0 if no stack goes through it."""

        def count_if_surviving(self, each: object, survivors: int, weight: int) -> None: ...
        def thread_uses_gpu(self, identity: int) -> bool: ...


PROGRAM, LIBRARY, BOUNDED, LOST, GARBAGE = range(5)
MARKS = {GARBAGE: 1, BOUNDED: 2}  # enum record_mark
BATCH, MOST_WATCHED = 1024, 20000
Function = type(lambda: None)
ATOMS = (str, float, bytes, bool, type(None), type((lambda: None).__code__))
Cell = type(((lambda x: lambda: x)(0).__closure__ or ())[0])
CONTAINERS = (dict, list, tuple, set, frozenset, Function, Cell, type(len))


def attempt(read: Callable[[Any], Any], each: object, otherwise: Any) -> Any:
    """An object may be half made, released already, or of a version that a reader does not fit."""
    try:
        return read(each)
    except Exception:
        return otherwise


class Survey:
    def __init__(self, native: Native, helpers: Any, frameworks: dict[str, ModuleType]) -> None:
        self.native, self.helpers = native, helpers
        self.classes = helpers.Classes(frameworks)
        self.survivors: dict[str, int] = {}
        self.in_frames: set[int] = set()
        self.later: list[object] = []  # installed classes and namespaces, until LIBRARY's turn
        # Side by side, so that each owner has one reference from here.
        self.owners: list[object] = []
        self.holdings: list[tuple[int, list[int]]] = []

    def within_frames(self, frame: Any) -> list[object]:
        found: list[object] = []
        while frame:
            found.append(frame.f_globals)
            if frame.f_code.co_flags & 1 and frame.f_code.co_filename != "<gpuleak>":  # a function
                found += frame.f_locals.values()
            frame = frame.f_back
        # A running call has references that cannot be counted.
        self.in_frames.update(map(id, found))
        return found

    def follow(self, roots: list[Any], place: int, roots_count: bool = False) -> None:
        while roots:
            found = self.native.reach(roots, roots_count, place != LOST, MARKS.get(place, 0))
            by_class: dict[int, list[object]] = {}
            for each in found:
                by_class.setdefault(id(type(each)), []).append(each)
            roots, roots_count = [], place <= BOUNDED
            for objects in by_class.values():
                kind = self.classes.of(objects[0])
                self.note_memory(kind, objects, place)
                if place in (PROGRAM, BOUNDED, GARBAGE):
                    self.note_survivors(kind, objects)
                roots += self.unseen_referents(kind, objects, place)

    def unseen_referents(self, kind: Any, objects: list[Any], place: int) -> list[object]:
        found: list[object] = []
        if kind.is_class:
            now: list[object] = []
            for each in objects:
                module = sys.modules.get(self.helpers.package_of(each))
                waits = place == PROGRAM and self.helpers.is_installed(module)
                (self.later if waits else now).append(each)
            found = gc.get_referents(*now)
        for each in objects if kind.is_greenlet else ():
            found += self.within_frames(kind.member("gr_frame").__get__(each))
        for each in objects if kind.hidden_referents else ():
            found += attempt(kind.hidden_referents, each, [])
        return found

    def live_among(self, handles: Iterable[int], place: int) -> list[int]:
        return [each for each in handles if self.native.claim(each, "none", 0, MARKS.get(place, 0))]

    def may_own(self, objects: list[Any]) -> bool:
        """Asks of many at once, which is far quicker than asking each."""
        return bool(self.live_among(self.classes.addresses_within(objects), PROGRAM))

    def note_memory(self, kind: Any, objects: list[Any], place: int) -> None:
        read = kind.owned or (kind.finalizer_names and kind.freed_by_finalizer)
        candidates = objects if read else []
        if read and not kind.owned and len(objects) > BATCH:
            batches = [objects[start : start + BATCH] for start in range(0, len(objects), BATCH)]
            candidates = [each for batch in batches if self.may_own(batch) for each in batch]
        for each in candidates:
            if handles := attempt(lambda owner: self.live_among(read(owner), place), each, []):
                self.owners.append(each)
                self.holdings.append((place, handles))
        if kind.addresses and place != LOST:
            self.native.reach(
                attempt(kind.addresses, objects, []), False, True, MARKS.get(place, 0)
            )

    def note_survivors(self, kind: Any, objects: list[Any]) -> None:
        path = "" if kind.is_class else kind.path_of_code()
        if path and path not in self.survivors:
            encoded = path.encode(sys.getfilesystemencoding(), "surrogateescape")
            self.survivors[path] = self.native.survivors_of(encoded)
        stride = len(objects) // MOST_WATCHED + 1  # of very many, each stands for its neighbours
        for each in objects[::stride] if self.survivors.get(path) else ():
            if weight := attempt(kind.hidden_allocations, each, 1):
                self.native.count_if_surviving(each, self.survivors[path], weight * stride)

    def follow_modules(self, frames: Iterable[Any], bounded: list[object]) -> None:
        modules = [each for each in list(sys.modules.values()) if issubclass(type(each), type(sys))]
        installed = [each for each in modules if self.helpers.is_installed(each)]
        self.later += map(self.helpers.namespace, installed)
        self.later.append(sys.modules)
        self.native.stop_at([*self.later, *bounded])
        in_frames = [each for frame in frames for each in self.within_frames(frame)]
        self.follow([*modules, *in_frames], PROGRAM)
        later = {id(each): each for each in self.later}
        self.follow(gc.get_referents(*later.values()), LIBRARY, roots_count=True)
        self.follow(gc.get_referents(*bounded), BOUNDED, roots_count=True)

    def is_leaked(self, stray: object) -> bool:
        is_held = attempt(self.classes.of(stray).is_held_natively, stray, True)
        return not is_held and id(stray) not in self.in_frames

    def follow_rest(self, rest: list[Any], finds_leaks: bool) -> None:
        """rest is all that the collector tracks and that has not been reached."""
        self.native.count(rest)
        strays = self.native.strays(rest, 1)
        leaked = [each for each in strays if finds_leaks and self.is_leaked(each)]
        keys = set(map(id, leaked))
        self.follow([each for each in strays if id(each) not in keys], LIBRARY)
        self.follow(leaked, LOST)
        self.follow(rest, GARBAGE)

    def claim(self, finds_leaks: bool) -> None:
        strays = self.native.strays(self.owners, 1) if finds_leaks else []
        leaked = {id(each) for each in strays if self.is_leaked(each)}
        pairs = list(zip(self.owners, self.holdings))
        # Whoever else owns these, the stray reference will never let them be freed.
        doomed = {each for owner, (_, handles) in pairs if id(owner) in leaked for each in handles}
        owners_by_handle: dict[int, int] = {}
        for owner, (place, handles) in pairs:
            for handle in handles:
                if handle in doomed or (place == LOST and self.is_leaked(owner)):
                    self.native.claim(handle, "lost", 0, 0)
                elif self.classes.of(owner).owned:
                    owners_by_handle[handle] = owners_by_handle.get(handle, 0) + 1
                else:
                    self.native.claim_if_surviving(owner, handle)
        for handle, count in owners_by_handle.items():
            self.native.claim(handle, "owned", count, 0)

    def claim_for_pending_finalizers(self) -> None:
        """os._exit skips those of weakref.finalize, which would have run at any other exit."""
        finalize = getattr(sys.modules.get("weakref"), "finalize", None)
        for pending in list(getattr(finalize, "_registry", {}).values()):
            if pending.atexit and pending.weakref() is not None:
                for address in attempt(self.classes.addresses_within, [pending.args], ()):
                    self.native.claim(address, "owned", 0, 0)


def references_can_be_counted(native: Native, threads: Iterable[int]) -> bool:
    """Not while another thread may be in the middle of a call that has a buffer as an argument."""
    return not any(native.thread_uses_gpu(each) for each in threads if each != _thread.get_ident())


def main(native: Native, helpers: Any, frameworks: dict[str, ModuleType]) -> None:
    tracked = gc.get_objects()  # first, so that nothing of the survey's own is among them
    native.start(gc.get_referents, sys.getrefcount, int, ATOMS, CONTAINERS)
    if gc.get_freeze_count() and not any(each is sys.modules for each in tracked):
        tracked += native.ring_of(sys.modules)
    frames = sys._current_frames()
    finds_leaks = references_can_be_counted(native, frames)
    survey = Survey(native, helpers, frameworks)
    survey.follow_modules(frames.values(), helpers.nearly_full_among(tracked))
    tracked = native.unreached(tracked)
    survey.follow_rest(tracked, finds_leaks)
    del tracked
    survey.claim(finds_leaks)
    survey.claim_for_pending_finalizers()
