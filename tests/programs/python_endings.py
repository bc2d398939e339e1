"""Usage: python_endings.py HOW. Holds 100 bytes, which a `finally` clause frees."""

import os
import signal
import sys
import time

from driver import allocate, cuda, use_gpu

use_gpu()
pointer = allocate(100)
try:
    if sys.argv[1] == "interrupt":
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(60)
    if sys.argv[1] == "exec":
        os.execvp("true", ["true"])
finally:
    cuda.cuMemFree_v2(pointer)
    print("finally")
