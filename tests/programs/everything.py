"""Usage: everything.py LIBRARY. Takes each path of the recorder that allocates; leaks 100 B."""

import ctypes
import sys

from driver import allocate, cuda, use_gpu

handles = [ctypes.c_uint64() for _ in range(4)]
first, second, third, fourth = handles
size = ctypes.c_size_t(2 << 20)
stream = ctypes.c_uint64(2)
zero = ctypes.c_uint64(0)


class Owner:
    def __del__(self):
        cuda.cuMemFree_v2(self.pointer)


ctypes.CDLL(sys.argv[1]).main()
use_gpu()
owner = Owner()
owner.pointer = allocate(1)
allocate(100)
for block in [allocate(1) for _ in range(14000)]:
    cuda.cuMemFree_v2(block)

assert not cuda.cuMemCreate(ctypes.byref(first), size, (ctypes.c_int * 8)(1, 0, 1), zero)
assert not cuda.cuMemAddressReserve(ctypes.byref(second), size, zero, zero, zero)
assert not cuda.cuMemMap(second, size, zero, first, zero)
assert not cuda.cuMemRelease(first)
assert not cuda.cuMemUnmap(second, size)

for _ in range(400):
    assert not cuda.cuStreamBeginCapture_v2(stream, 0)
    assert not cuda.cuMemAllocAsync(ctypes.byref(third), size, stream)
    assert not cuda.cuStreamEndCapture(stream, ctypes.byref(fourth))
gpuleak = ctypes.CDLL(None)
gpuleak.gpuleak_pool_create.restype = ctypes.c_void_p
pool = ctypes.c_void_p(gpuleak.gpuleak_pool_create(b"pool"))
gpuleak.gpuleak_pool_reserve(pool, allocate(64), ctypes.c_size_t(64))
gpuleak.gpuleak_scope_end(0, None)
print("done")
