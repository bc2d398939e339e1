"""Learns a baseline in eight steps, then tests it; with --leak its log keeps device arrays."""

import sys

import numpy as np
from reikna.cluda import ocl_api

LEAK = "--leak" in sys.argv
SIZE = 1 << 18
SOURCE = """
KERNEL void blend(GLOBAL_MEM float *out, GLOBAL_MEM const float *old,
                  GLOBAL_MEM const float *reading, float weight)
{
    const SIZE_T i = get_global_id(0);
    out[i] = old[i] + weight * (reading[i] - old[i]);
}
"""


def main():
    rng = np.random.default_rng(1)
    thread = ocl_api().Thread.create(interactive=False)
    blend = thread.compile(SOURCE).blend

    def update(baseline, weight):
        reading = thread.to_device(3 + rng.standard_normal(SIZE, np.float32))
        updated = thread.array(SIZE, np.float32)  # allocates
        blend(updated, baseline, reading, np.float32(weight), global_size=SIZE)
        return updated

    baseline = thread.to_device(np.zeros(SIZE, np.float32))
    log = []
    for step in range(8):
        baseline = update(baseline, 1 / (step + 1))
        level = baseline.get().mean()
        log.append(baseline if LEAK else level)  # the mistake

    shifts = [abs(update(baseline, 0.5).get() - level).mean() for _ in range(20)]
    print(f"level {level:.3f} after {len(log)} steps; a reading moves it by {np.mean(shifts):.3f}")


main()
