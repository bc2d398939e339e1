"""Serves requests for a signal's tail; with --leak each request holds its own bound method."""

import sys

import numpy as np
from numba import cuda

LEAK = "--leak" in sys.argv


class Request:
    def __init__(self, samples, count):
        self.samples = cuda.to_device(samples)  # allocates
        self.count = count
        if LEAK:
            self.retry = self.serve  # the mistake

    def serve(self):
        return self.samples[-self.count :].copy_to_host()


rng = np.random.default_rng(9)
energy = 0.0
for number in range(200):
    tail = Request(rng.standard_normal(1 << 16, np.float32), 100 + number).serve()
    energy += float(tail @ tail)
print(f"energy served {energy:.0f}")
