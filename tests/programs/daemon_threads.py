"""Exits while daemon threads are in the driver, outside the GIL."""

import threading
import time

from driver import allocate, cuda, use_gpu


def churn(depth):
    if depth:
        churn(depth - 1)
    use_gpu()
    while True:
        cuda.cuMemFree_v2(allocate(1))


for depth in range(4):
    threading.Thread(target=churn, args=(depth * 20,), daemon=True).start()
time.sleep(0.05)
