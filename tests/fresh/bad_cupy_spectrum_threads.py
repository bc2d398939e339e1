"""Calibrate detector frames on threads; a cache on a method keeps every finished frame alive."""

import functools
from concurrent.futures import ThreadPoolExecutor

import cupy as cp
import numpy as np

dark = cp.asarray(np.full((384, 384), 4, np.float32))


class Exposure:
    def __init__(self, number):
        counts = np.random.default_rng(number).poisson(50, dark.shape)
        self.counts = cp.asarray(counts.astype(np.float32))

    @functools.cache  # noqa: B019
    def calibrated(self):
        return cp.maximum(self.counts - dark, 0) * 1.7

    def spectrum(self):
        return self.calibrated()[190:194].get().mean(axis=0)

    def background(self):
        return self.calibrated()[:4].get().mean(axis=0)


def measure(number):
    exposure = Exposure(number)
    return exposure.spectrum() - exposure.background()


with ThreadPoolExecutor(3) as pool:
    stacked = sum(pool.map(measure, range(36)))
print("strongest channel", stacked.argmax())
