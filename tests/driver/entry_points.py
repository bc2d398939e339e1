"""Prints the C table of every public driver entry point, given the folder that holds cuda.h.

Each gets a weak definition, which stands wherever the stand-in has none of its own.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

# Calls that may succeed without doing anything. All others answer CUDA_ERROR_NOT_SUPPORTED.
HARMLESS = re.compile(
    r"cuLaunchKernel|cuMemset|Synchronize|Query$|SetAttribute$"
    r"|cuMemAdvise|cuMemSetAccess|cuThreadExchangeStreamCaptureMode|cuStreamWaitEvent|cuEventRecord"
    r"|cuFuncSetCacheConfig|cuCtxSetLimit"
)

# Declared in other headers, and wanted by Dr.Jit or PyCUDA.
EXTRA = [
    "cuGraphicsGLRegisterBuffer",
    "cuGraphicsGLRegisterImage",
    "cuProfilerInitialize",
    "cuProfilerStart",
    "cuProfilerStop",
]


def read(include):
    """Yields (name, since, per_thread, symbol), sorted."""
    pattern = r"PFN_(cu\w+?)_v(\d+)(_pt[sd][sz])?\)"
    found = re.findall(pattern, (Path(include) / "cudaTypedefs.h").read_text())
    found += [(name, "4000", "") for name in EXTRA]
    versions = defaultdict(set)
    for name, since, twin in found:
        if not twin:
            versions[name].add(int(since))
    for name, since, twin in sorted({(name, int(since), twin) for name, since, twin in found}):
        rank = sum(version <= since for version in versions[name])
        yield name, since, bool(twin), name + (f"_v{rank}" if rank > 1 else "") + twin


def main():
    rows = list(read(sys.argv[1]))
    print('#include "resolver.h"')
    for symbol, name in {row[3]: row[0] for row in rows}.items():
        result = 0 if HARMLESS.search(name) else 801
        print(f"__attribute__((weak)) int {symbol}(void);")
        print(f"int {symbol}(void) {{ return driver_unless_shut_down({result}); }}")
    print("const struct entry_point entry_points[] = {")
    for name, since, per_thread, symbol in rows:
        print(f'{{"{name}", {since}, {int(per_thread)}, {symbol}}},')
    print("{0}};")


if __name__ == "__main__":
    main()
