"""Usage: torch_client.py LIBC10_CUDA CASE"""

import ctypes
import sys

from pool_cases import run

c10 = ctypes.CDLL(sys.argv[1])
c10.tensor_allocate.argtypes = [ctypes.c_size_t]
c10.tensor_allocate.restype = ctypes.c_uint64
c10.tensor_free.argtypes = [ctypes.c_uint64, ctypes.c_size_t]


class Tensor:
    def __init__(self, size):
        self.size, self.block = size, c10.tensor_allocate(size)

    def __del__(self, free=c10.tensor_free):
        if self.block:
            free(self.block, self.size)


c10.tensor_on_cpu()
if sys.argv[2] == "oom":
    Tensor(4 << 20)
    Tensor(1 << 40)
elif sys.argv[2] == "fragment":
    for step in range(1, 100):
        Tensor(step << 16)
elif sys.argv[2] != "cpu":
    run(sys.argv[2], Tensor)
print(ctypes.c_int.in_dll(c10, "c10_reports").value)
