"""Iterates the logistic map; with --leak each step's deferred summary closes over its array."""

import sys

import loopy as lp
import numpy as np
import pyopencl as cl
import pyopencl.array

LEAK = "--leak" in sys.argv
SIZE = 1 << 15


def summary(step, values):
    """Returns a function that describes this step, for the end of the run."""
    if LEAK:
        return lambda: f"step {step}: spread {values.get().std():.4f}"  # the mistake
    spread = values.get().std()
    return lambda: f"step {step}: spread {spread:.4f}"


def main():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kernel = lp.make_kernel(
        "{[k]: 0 <= k < count}",
        "after[k] = rate[k] * before[k] * (1 - before[k])",
        lang_version=(2018, 2),
    )
    advance = lp.split_iname(kernel, "k", 128, outer_tag="g.0", inner_tag="l.0").executor(context)
    rate = cl.array.to_device(queue, np.linspace(2.8, 4, SIZE, dtype=np.float32))
    population = cl.array.to_device(queue, np.full(SIZE, 0.3, np.float32))

    summaries = []
    for step in range(60):
        _, (population,) = advance(queue, rate=rate, before=population)  # allocates
        summaries.append(summary(step, population))
    print(summaries[0](), summaries[-1](), sep="\n")


main()
