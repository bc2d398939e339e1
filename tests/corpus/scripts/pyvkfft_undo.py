"""Filters an image five times; with --leak its undo stack is never trimmed."""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyvkfft.fft import fftn, ifftn

LEAK = "--leak" in sys.argv
SIDE = 512


class Editor:
    def __init__(self, queue, pixels):
        self.queue = queue
        self.image = cl.array.to_device(queue, pixels.astype(np.complex64))
        self.undo = []

    def low_pass(self, cutoff):
        frequency = np.fft.fftfreq(SIDE)
        mask = np.hypot(*np.meshgrid(frequency, frequency)) < cutoff
        spectrum = fftn(self.image)
        spectrum *= cl.array.to_device(self.queue, mask.astype(np.complex64))
        self.undo.append(self.image)
        if not LEAK:  # the mistake
            del self.undo[:-1]
        self.image = ifftn(spectrum)  # allocates


def main():
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    editor = Editor(queue, np.random.default_rng(8).random((SIDE, SIDE)))
    for cutoff in (0.4, 0.3, 0.2, 0.1, 0.05):
        editor.low_pass(cutoff)
        print(f"cutoff {cutoff}: contrast {editor.image.get().real.std():.4f}")


main()
