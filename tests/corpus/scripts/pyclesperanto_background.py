"""Subtracts each well's background; with --leak the cache is keyed on the time point as well."""

import sys

import numpy as np
import pyclesperanto as cle

LEAK = "--leak" in sys.argv

rng = np.random.default_rng(4)
blanks = {well: rng.uniform(90, 110, (256, 256)).astype(np.float32) for well in ("A1", "A2", "B1")}
backgrounds = {}


def background(well, minute):
    key = (well, minute) if LEAK else well  # the mistake
    if key not in backgrounds:
        backgrounds[key] = cle.gaussian_blur(blanks[well], sigma_x=1, sigma_y=1)  # allocates
    return backgrounds[key]


signal = {}
for minute in range(12):
    for well, blank in blanks.items():
        image = cle.push(blank + rng.poisson(minute, blank.shape).astype(np.float32))
        corrected = cle.subtract_images(image, background(well, minute))
        signal[well] = round(float(cle.pull(corrected).mean()), 2)
print(signal)
