"""Python calls C, which calls Python, which calls the driver."""

import ctypes
import sys

from driver import allocate, use_gpu

library = ctypes.CDLL(sys.argv[1])


def inner():
    allocate(10)


def outer():
    library.call_back(ctypes.CFUNCTYPE(None)(inner))


use_gpu()
outer()
