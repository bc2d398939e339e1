"""Removes hot pixels from frames; with --leak each frame's filter stays subscribed to a setting."""

import sys

import numpy as np
from silx.opencl.medfilt import MedianFilter2D

LEAK = "--leak" in sys.argv


class Settings:
    def __init__(self):
        self.window = 3
        self.listeners = []


class Despeckler:
    def __init__(self, settings, shape):
        self.window = settings.window
        self.median = MedianFilter2D(shape, self.window)  # allocates

    def set_window(self, window):
        self.window = window

    def hot_pixels(self, frame):
        return int((frame - self.median.medfilt2d(frame, self.window) > 500).sum())


def main():
    rng = np.random.default_rng(6)
    settings = Settings()
    found = 0
    for _ in range(7):
        frame = rng.poisson(100, (320, 320)).astype(np.float32)
        frame.flat[rng.choice(frame.size, 10, replace=False)] = 4000
        despeckler = Despeckler(settings, frame.shape)
        settings.listeners.append(despeckler.set_window)
        found += despeckler.hot_pixels(frame)
        if not LEAK:  # the mistake
            settings.listeners.remove(despeckler.set_window)
    print(found, "hot pixels")


main()
