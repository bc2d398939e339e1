"""Reikna's release() leaves the context, and its device memory, while a compiled program lives.

All is freed at exit, so the script asks for a report at the point where nothing should be left.
Usage: reikna_release.py [--fixed]
"""

import gc
import os
import subprocess
import sys

from reikna.cluda import ocl_api

thread = ocl_api().Thread.create(interactive=False)
program = thread.compile("KERNEL void fill(GLOBAL_MEM float *out) { out[0] = 1; }")
if "--fixed" in sys.argv:
    del program
thread.release()
del thread
gc.collect()

sys.exit(subprocess.call(["gpuleak", "report", "--fail-on", "live,handle", str(os.getpid())]))
