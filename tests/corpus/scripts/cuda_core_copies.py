"""Copies a buffer back and forth; with --leak finished copies' events stay in the pending list."""

import sys

from cuda.core import Device

LEAK = "--leak" in sys.argv
SIZE = 1 << 12

device = Device()
device.set_current()
stream = device.default_stream
front, back = (device.allocate(SIZE, stream=stream) for _ in range(2))

pending = []
for _ in range(6000):
    front.copy_to(back, stream=stream)
    front, back = back, front
    copied = device.create_event()  # allocates
    pending.append(stream.record(copied))
    if len(pending) > 4:
        (pending[-5] if LEAK else pending.pop(0)).sync()  # the mistake

stream.sync()
print(sum(not event.is_done for event in pending), "copies unfinished")
