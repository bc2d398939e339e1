"""Simulate ripples in a tank with CuPy, copying a coarse snapshot to the host now and then."""

import cupy as cp
import numpy as np


class Tank:
    def __init__(self, size, courant=0.4):
        y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
        self.height = cp.asarray(np.exp(-80 * (x**2 + y**2)), dtype=cp.float32)
        self.before = self.height.copy()
        self.factor = courant**2

    def step(self):
        h = self.height
        around = cp.roll(h, 1, 0) + cp.roll(h, -1, 0) + cp.roll(h, 1, 1) + cp.roll(h, -1, 1)
        self.height = 2 * h - self.before + self.factor * (around - 4 * h)
        self.before = h


tank = Tank(512)
snapshots = []
for tick in range(200):
    tank.step()
    if tick % 20 == 0:
        snapshots.append(cp.asnumpy(tank.height[::8, ::8]))
print("movie of shape", np.stack(snapshots).shape)
