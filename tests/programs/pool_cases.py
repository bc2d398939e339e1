"""What the tests do with each framework. make(size) gives an object that owns that many bytes."""

import ctypes
import gc
import threading
import time

SIZE = 1 << 16
kept = []


def clean(make):
    kept.append(make(4 * SIZE))
    for step in range(100):
        make(SIZE << step % 7)


def leak(make):
    clean(make)
    kept.clear()
    block = make(SIZE)  # the leak
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(block))
    if hasattr(block, "gpu_data"):  # numba frees even what is still referenced, at exit
        block.gpu_data._mem._finalizer.detach()


def grow(make):
    for _ in range(100):
        make(2 * SIZE)
        kept.append(make(SIZE))  # the growth


def cycle(make):
    gc.disable()
    for step in range(40):
        garbage = [make(SIZE)]  # the garbage
        garbage.append(garbage)
        del garbage
        if step in (9, 39):
            gc.collect()


def threads(make):
    for work in (lambda: kept.append(make(SIZE)), kept.clear):
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()


def daemon(make):
    def sleep(local):
        time.sleep(1000)

    clean(make)
    threading.Thread(target=sleep, args=[make(SIZE)], daemon=True).start()


def daemon_and_leak(make):
    daemon(make)
    kept.append(make(2 * SIZE))
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(kept[-1]))


def run(case, make):
    globals()[case](make)
