"""Leaks from many shapes of stack, each with a size of its own, and prints what Python saw."""

import asyncio
import ctypes
import itertools
import json
import random
import sys
import threading

from driver import cuda, use_gpu

sizes = itertools.count(1)
expected = {}


def stack_from(frame):
    while frame:
        code = frame.f_code
        yield [getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno]
        frame = frame.f_back


def leak():
    size, out = next(sizes), ctypes.byref(ctypes.c_uint64())
    expected[size], _ = list(stack_from(sys._getframe())), cuda.cuMemAlloc_v2(out, size)


def recurse(depth):
    return recurse(depth - 1) if depth else leak()


def generator():
    yield leak()
    yield from (leak() for _ in range(1))


async def coroutine():
    await asyncio.sleep(0)
    leak()


class Größe:
    def __init__(self):
        leak()

    @property
    def 網(self):
        return leak()


class FileName(str):
    pass


def in_thread():
    use_gpu()
    for depth in range(40):
        recurse(depth)


use_gpu()
recurse(300)
list(generator())
asyncio.run(coroutine())
print(Größe().網, file=sys.stderr)
sorted([1], key=lambda _: leak())
thread = threading.Thread(target=in_thread)
thread.start()
thread.join()
exec(compile("leak()", "\U0001f600 é.py", "exec"))
exec(compile("leak()", "x", "exec").replace(co_filename=FileName("subclass.py")))

# Each code object dies before the next is made, mostly at the same address.
chance = random.Random(7)
for number in range(300):
    filler = ["\n" * chance.choice([1, 2, 200, 5000]) + "x = [1,\n2]" for _ in range(number % 4)]
    call = chance.choice(["leak()", "while x:\n  x = leak(\n)", "[leak() for _ in 'a']"])
    exec(compile("\n".join(["x = 1", *filler, call]), f"made-{number:03}.py", "exec"))


def in_generator(rest):
    yield descend(rest)


async def in_task(rest):
    await asyncio.sleep(0)
    descend(rest)


STEPS = [
    lambda rest: descend(rest),
    lambda rest: list(map(descend, [rest])),
    lambda rest: next(in_generator(rest)),
    lambda rest: exec(compile("descend(rest)", "one.py", "exec"), globals(), locals()),
    lambda rest: exec(compile("\ndescend(rest)", "two.py", "exec"), globals(), locals()),
]


def descend(steps):
    return steps[0](steps[1:]) if steps else leak()


def repeat_stacks(seed):
    """Few enough shapes that most are seen again, while other threads' code objects die."""
    use_gpu()
    chance = random.Random(seed)
    for _ in range(400):
        steps = chance.choices(STEPS, k=chance.randrange(4))
        asyncio.run(in_task(steps)) if chance.randrange(8) == 0 else descend(steps)


threads = [threading.Thread(target=repeat_stacks, args=[seed]) for seed in range(3)]
for action in (threading.Thread.start, threading.Thread.join):
    list(map(action, threads))

json.dump(expected, sys.stdout)
