"""Price call options by Monte Carlo with PyOpenCL, doubling the paths to study convergence."""

import math

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl import clmath, clrandom, tools


def price(queue, generator, pool, strike, paths):
    noise = cla.empty(queue, paths, np.float32, allocator=pool)
    generator.fill_normal(noise)
    final = 100 * clmath.exp(np.float32(0.01) + np.float32(0.2) * noise)
    payoff = cla.maximum(final - np.float32(strike), np.float32(0))
    return math.exp(-0.03) * float(cla.sum(payoff).get()) / paths


def main():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    generator = clrandom.PhiloxGenerator(context, seed=7)
    pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
    for strike in range(80, 125, 5):
        estimates = [price(queue, generator, pool, strike, 2**n) for n in range(15, 20)]
        print(strike, " ".join(f"{estimate:7.3f}" for estimate in estimates))


if __name__ == "__main__":
    main()
