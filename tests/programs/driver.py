"""The stand-in driver through ctypes, for scripts that run on any Python."""

import ctypes

cuda = ctypes.CDLL("libcuda.so.1")


def use_gpu():
    assert cuda.cuInit(0) == 0
    assert cuda.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0) == 0


def allocate(size):
    result = ctypes.c_uint64()
    assert cuda.cuMemAlloc_v2(ctypes.byref(result), ctypes.c_size_t(size)) == 0
    return result
