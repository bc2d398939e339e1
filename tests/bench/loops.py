"""Usage: loops.py buffers|pool|pyopencl|drjit. Prints the nanoseconds that one step takes."""

import sys
import time


def timed(step, count, depth=20):
    if depth:
        return timed(step, count, depth - 1)
    step()
    start = time.perf_counter()
    for _ in range(count):
        step()
    return (time.perf_counter() - start) / count * 1e9


def opencl(work):
    import numpy
    import pyopencl as cl
    import pyopencl.array
    import pyopencl.clmath
    import pyopencl.tools

    context = cl.create_some_context(False)
    queue = cl.CommandQueue(context)
    if work == "buffers":
        return timed(lambda: cl.Buffer(context, 1, 64), 100000)
    if work == "pool":
        pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
        return timed(lambda: pool(64), 100000)
    values = cl.array.to_device(queue, numpy.ones(1 << 18, "f"))
    return timed(lambda: cl.array.sum(cl.clmath.sin(values) * values + 1).get(), 200)


def drjit():
    import drjit as dr
    from drjit.cuda import Float

    return timed(lambda: dr.eval(dr.sin(dr.arange(Float, 1 << 16)) * 2), 20000)


print("ns", drjit() if sys.argv[1] == "drjit" else opencl(sys.argv[1]))
