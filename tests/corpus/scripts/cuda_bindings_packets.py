"""Checks packets after a copy to the device; with --leak an early return skips the free."""

import sys
import zlib

import numpy as np
from cuda.bindings import driver

LEAK = "--leak" in sys.argv


def call(function, *arguments):
    status, *results = function(*arguments)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise RuntimeError(f"{function.__name__}: {status}")
    return results[0] if results else None


def deliver(packet, checksum):
    pointer = call(driver.cuMemAlloc, packet.nbytes)  # allocates
    call(driver.cuMemcpyHtoD, pointer, packet, packet.nbytes)
    echo = np.empty_like(packet)
    call(driver.cuMemcpyDtoH, echo, pointer, packet.nbytes)
    intact = zlib.crc32(echo) == checksum
    if LEAK and not intact:  # the mistake
        return False
    call(driver.cuMemFree, pointer)
    return intact


def main():
    call(driver.cuInit, 0)
    device = call(driver.cuDeviceGet, 0)
    call(driver.cuCtxSetCurrent, call(driver.cuDevicePrimaryCtxRetain, device))
    rng = np.random.default_rng(11)
    delivered = 0
    for number in range(60):
        packet = rng.integers(256, size=1 << 19, dtype=np.uint8)
        checksum = zlib.crc32(packet)
        if number % 6 == 5:
            packet[0] ^= 1
        delivered += deliver(packet, checksum)
    call(driver.cuDevicePrimaryCtxRelease, device)
    print(delivered, "of 60 packets delivered")


main()
