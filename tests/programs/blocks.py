"""A tiny framework on the stand-in driver, for the scripts of the verdict's tests to import *."""

import ctypes
import gc  # noqa: F401
import threading
import time

from driver import allocate, cuda, use_gpu  # noqa: F401

context = ctypes.c_void_p()
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
cuda.cuCtxSetCurrent(context)


class Block:
    def __init__(self, size=1 << 20):
        cuda.cuCtxSetCurrent(context)
        self.pointer = allocate(size)

    def __del__(self, free=cuda.cuMemFree_v2):
        free(self.pointer)


def handle():
    return ctypes.byref(ctypes.c_void_p())


def launch():
    cuda.cuLaunchKernel(None, 1, 1, 1, 1, 1, 1, 0, None, None, None)


def work():
    scratch = Block(4096)
    launch()
    del scratch


class Model:
    def __init__(self, layers=12):
        self.weights = []
        for _ in range(layers):
            self.weights.append(Block())
            work()

    def forward(self):
        activations = []
        for _ in self.weights:
            work()
            activations.append(Block())
        return activations


def nested(depth):
    return nested(depth - 1) if depth else Block()


def branching(key, depth=4):
    if not depth:
        return Block()
    if key & 1:
        return branching(key >> 1, depth - 1)
    return branching(key >> 1, depth - 1)


def fail(argument):
    raise ValueError


def start_daemon(holding):
    threading.Thread(target=lambda _: time.sleep(1000), args=[holding], daemon=True).start()
