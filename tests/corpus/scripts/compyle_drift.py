"""Moves batches of particles; with --leak all batches share one list of fields, on the class."""

import sys

import numpy as np
from compyle.api import Elementwise, annotate, get_config, wrap

LEAK = "--leak" in sys.argv


@annotate(i="int", floatp="position, velocity", dt="float")
def drift(i, position, velocity, dt):
    position[i] += dt * velocity[i]


class Batch:
    fields = []  # noqa: RUF012

    def __init__(self, count, rng):
        if not LEAK:  # the mistake
            self.fields = []
        self.position = self.add_field(np.zeros(count, np.float32))
        self.velocity = self.add_field(rng.standard_normal(count, np.float32))

    def add_field(self, values):
        self.fields.append(wrap(values, backend="opencl"))  # allocates
        return self.fields[-1]


get_config().use_opencl = True
move = Elementwise(drift, backend="opencl")
rng = np.random.default_rng(7)
spreads = []
for _ in range(25):
    batch = Batch(40_000, rng)
    for _ in range(10):
        move(batch.position, batch.velocity, 0.1)
    spreads.append(batch.position.get().std())
print(f"spread {np.mean(spreads):.3f}")
