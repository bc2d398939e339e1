"""Smooths a mosaic tile by tile; with --leak each tile and its stages refer to each other."""

import sys
import weakref

import gputools
import numpy as np

LEAK = "--leak" in sys.argv
BOX = np.full((3, 3), 1 / 9, np.float32)


class Smoothing:
    def __init__(self, tile):
        self.tile = tile if LEAK else weakref.proxy(tile)  # the mistake

    def run(self):
        return gputools.convolve(self.tile.pixels, gputools.OCLArray.from_array(BOX)).get()


class Tile:
    def __init__(self, pixels):
        self.pixels = gputools.OCLArray.from_array(pixels)  # allocates
        self.stages = [Smoothing(self)]

    def noise(self):
        return min(stage.run().std() for stage in self.stages)


def main():
    rng = np.random.default_rng(5)
    noise = [Tile(rng.random((512, 512), np.float32)).noise() for _ in range(30)]
    print(f"noise after smoothing {np.mean(noise):.4f}")


main()
