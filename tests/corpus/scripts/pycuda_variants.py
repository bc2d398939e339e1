"""Checks that generated kernels load; with --leak every variant's module stays in a registry."""

import functools
import sys

import pycuda.autoprimaryctx  # noqa: F401
import pycuda.driver as cuda

LEAK = "--leak" in sys.argv
PTX = """
.version 7.0
.target sm_75
.address_size 64
.visible .entry fill(.param .u64 out)
{
    .reg .b32 index;
    .reg .b64 address;
    ld.param.u64 address, [out];
    mov.u32 index, %tid.x;
    mad.wide.u32 address, index, 4, address;
    st.u32 [address], LEVEL;
    ret;
}
"""

out = cuda.mem_alloc(4 * 256)
registry = {}


def load(name, text):
    """Returns a function that launches the kernel."""
    registry[name] = cuda.module_from_buffer(text.encode())  # allocates
    return functools.partial(registry[name].get_function("fill"), out, block=(256, 1, 1))


loaded = 0
for level in range(500):
    name = f"fill-{level}" if LEAK else "fill"  # the mistake
    try:
        load(name, PTX.replace("LEVEL", str(level)))
        loaded += 1
    except cuda.Error as error:
        print(f"level {level}: {error}")
print(loaded, "variants load")
