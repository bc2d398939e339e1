"""Usage: job.py NAME=BYTES... Leaks each amount from a function of that name."""

import ctypes
import sys

from driver import cuda, use_gpu

use_gpu()
for word in sys.argv[1:]:
    name, size = word.rsplit("=", 1)
    template = (lambda size: cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), size)).__code__
    names = {key: name for key in ("co_name", "co_qualname") if hasattr(template, key)}
    type(use_gpu)(template.replace(**names), globals())(int(size))
