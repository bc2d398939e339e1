"""Correlates a lengthening series; with --leak the pool keeps a block of every size it has seen."""

import sys

import numpy as np
import pyclblast
import pyopencl as cl
import pyopencl.array
import pyopencl.tools

LEAK = "--leak" in sys.argv

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
series = np.sin(np.arange(1 << 18, dtype=np.float32) / 10)


def correlation(values, lag):
    on_device = cl.array.to_device(queue, values, allocator=pool)  # allocates
    product = cl.array.empty(queue, (1, 1), np.float32, allocator=pool)
    count = len(values) - lag
    pyclblast.dot(queue, count, on_device, on_device, product, y_offset=lag)
    return product.get().item() / count


for length in range(1 << 15, len(series), 1 << 12):
    result = correlation(series[:length], 5)
    if not LEAK:  # the mistake
        pool.free_held()
print(f"correlation {result:.4f}")
