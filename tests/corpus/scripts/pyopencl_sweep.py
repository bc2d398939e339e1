"""Sweeps an oscillator's damping; with --leak each oscillator builds a program of its own."""

import sys

import numpy as np
import pyopencl as cl

LEAK = "--leak" in sys.argv
SOURCE = """
kernel void swing(global float2 *state, float damping)
{
    float2 s = (float2)(1, 0);
    for (int step = 0; step < 500; step++) {
        s.y -= 0.01f * (s.x + damping * s.y);
        s.x += 0.01f * s.y;
    }
    *state = s;
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
on_device = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, 8)


def build():
    return cl.Program(context, SOURCE).build().swing  # allocates


class Oscillator:
    shared_kernel = build()

    def __init__(self, damping):
        self.damping = damping
        self.kernel = build() if LEAK else self.shared_kernel  # the mistake
        self.state = np.empty(2, np.float32)

    def run(self):
        self.kernel(queue, (1,), None, on_device, self.damping)
        cl.enqueue_copy(queue, self.state, on_device)


oscillators = []
for damping in np.linspace(0, 4, 200, dtype=np.float32):
    oscillators.append(Oscillator(damping))
    oscillators[-1].run()
calmest = min(oscillators, key=lambda oscillator: np.hypot(*oscillator.state))
print(f"it settles fastest with damping {calmest.damping:.2f}")
