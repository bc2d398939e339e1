"""Measure map tiles in a raw CUDA buffer, which is not freed when a cloudy tile is skipped."""

import cupy as cp
import numpy as np
from cupy.cuda import runtime


def greenness(tile):
    pointer = runtime.malloc(tile.nbytes)
    memory = cp.cuda.UnownedMemory(pointer, tile.nbytes, owner=None)
    bands = cp.ndarray(tile.shape, tile.dtype, cp.cuda.MemoryPointer(memory, 0))
    bands.set(tile)
    if tile.mean() > 0.8:
        return None
    red, infrared = bands
    index = ((infrared - red) / (infrared + red + 1e-6)).get()
    runtime.free(pointer)
    return float(index.mean())


def main():
    rng = np.random.default_rng(11)
    results = []
    for _ in range(60):
        low = 0.8 if rng.random() < 0.2 else 0.0
        results.append(greenness(rng.uniform(low, 1, (2, 256, 256)).astype(np.float32)))
    print(results.count(None), "cloudy tiles of", len(results))


if __name__ == "__main__":
    main()
