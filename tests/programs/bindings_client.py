"""Usage: bindings_client.py leak|clean"""

import sys

from cuda.bindings import driver


def ok(result):
    assert result[0] == driver.CUresult.CUDA_SUCCESS, result
    return result[1] if len(result) > 1 else None


ok(driver.cuInit(0))
ok(driver.cuCtxSetCurrent(ok(driver.cuDevicePrimaryCtxRetain(0))))
plain = ok(driver.cuMemAlloc(1000))
ordered = ok(driver.cuMemAllocAsync(24, 0))
if sys.argv[1] == "clean":
    ok(driver.cuMemFree(plain))
    ok(driver.cuMemFreeAsync(ordered, 0))
ok(driver.cuDevicePrimaryCtxRelease(0))
