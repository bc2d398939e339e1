"""Copies 50 arrays to the device, and leaks each buffer unless run with --fixed.

To hand a buffer to another library, upload() takes a reference of its own on the OpenCL handle.
Nothing gives that reference back.
"""

import ctypes
import sys

import numpy as np
import pyopencl as cl

opencl = ctypes.CDLL("libOpenCL.so.1")


def upload(context: cl.Context, values: np.ndarray) -> ctypes.c_void_p:
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    buffer = cl.Buffer(context, flags, hostbuf=values)
    handle = ctypes.c_void_p(buffer.int_ptr)
    opencl.clRetainMemObject(handle)
    return handle


def main() -> None:
    context = cl.create_some_context(interactive=False)
    for step in range(50):
        handle = upload(context, np.full(1024, step, dtype=np.float32))
        if "--fixed" in sys.argv:
            opencl.clReleaseMemObject(handle)


if __name__ == "__main__":
    main()
