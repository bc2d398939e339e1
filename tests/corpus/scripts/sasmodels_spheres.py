"""Fits spheres to ten samples; with --leak each fit leaves its release to an exit hook."""

import atexit
import sys

import numpy as np
from sasmodels.core import load_model
from sasmodels.direct_model import call_kernel

LEAK = "--leak" in sys.argv
RADII = (40, 50, 60, 70)


def fit(model, q, measured):
    calculator = model.make_kernel([q])  # allocates
    misfit = {
        radius: abs(np.log(call_kernel(calculator, {"radius": radius}) / measured)).mean()
        for radius in RADII
    }
    if LEAK:
        atexit.register(calculator.release)  # the mistake
    else:
        calculator.release()
    return min(misfit, key=misfit.get)


def measure(q, radius):
    x = q * radius
    return 1e-3 + (radius**3 / 100) * (3 * (np.sin(x) - x * np.cos(x)) / x**3) ** 2


def main():
    model = load_model("sphere", dtype="single", platform="ocl")
    fits = []
    for sample in range(10):
        q = np.geomspace(1e-3, 0.2 + sample / 100, 50_000)
        fits.append(fit(model, q, measure(q, RADII[sample % len(RADII)])))
    print("radii", fits)


main()
