"""A Dr.Jit array made from DLPack, in a cycle, keeps its producer's memory until gc.collect().

Dr.Jit and the producer are real. Dr.Jit has mended its stray reference, so Frame models that.
Usage: drjit_dlpack.py [--fixed]
"""

import gc
import sys

from cuda.core import Device
from drjit.cuda import Int8


class Frame:
    def __init__(self, pixels: Int8) -> None:
        self.pixels = pixels
        self.stray = None if "--fixed" in sys.argv else self


device = Device()
device.set_current()
for step in range(30):
    Frame(Int8(device.allocate(1 << 20, stream=device.default_stream)))
    if step % 10 == 9:
        gc.collect()
