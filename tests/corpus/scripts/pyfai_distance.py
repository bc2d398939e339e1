"""Searches for a detector's distance; with --leak every candidate keeps its integrator."""

import sys

import numpy as np
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator

LEAK = "--leak" in sys.argv
METHOD = ("no", "csr", "opencl")
RING = 5.0  # degrees

detector = Detector(1e-4, 1e-4, max_shape=(256, 256))
rows, columns = np.indices(detector.shape)
image = np.exp(-((np.hypot(rows - 128, columns - 128) - 90) ** 2) / 8).astype(np.float32)

candidates = []
for distance in np.linspace(0.08, 0.13, 6):
    integrator = AzimuthalIntegrator(distance, 0.0128, 0.0128, detector=detector, wavelength=1e-10)
    curve = integrator.integrate1d(image, 100, unit="2th_deg", method=METHOD)  # allocates
    miss = abs(curve.radial[curve.intensity.argmax()] - RING)
    candidates.append((miss, distance, integrator if LEAK else None))  # the mistake

miss, distance, _ = min(candidates)
print(f"distance {distance:.3f} m, off by {miss:.3f} degrees")
