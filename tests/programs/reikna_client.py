"""Releases a Thread while its compiled program is still referenced, and asks for a report."""

import gc
import os
import shutil
import signal

from reikna.cluda import ocl_api

thread = ocl_api().Thread.create(interactive=False)
program = thread.compile("KERNEL void fill(GLOBAL_MEM float *out) { out[0] = 1; }")
thread.release()
del thread
gc.collect()

os.kill(os.getpid(), signal.SIGUSR2)
shutil.copy("report.json", "snapshot.json")
