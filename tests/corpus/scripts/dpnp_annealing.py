"""Averages energy as a system cools; with --leak its cache of Boltzmann weights has no bound."""

import functools
import sys

import dpnp

LEAK = "--leak" in sys.argv

levels = dpnp.linspace(0, 10, 1 << 16, dtype=dpnp.float32)


@functools.lru_cache(maxsize=None if LEAK else 1)  # the mistake
def weights(temperature):
    return dpnp.exp(levels / -temperature)  # allocates


def mean_energy(temperature):
    return float(dpnp.sum(levels * weights(temperature)) / dpnp.sum(weights(temperature)))


temperature = 5.0
for _ in range(40):
    energy = mean_energy(temperature)
    temperature *= 0.95
print(f"mean energy {energy:.4f}")
