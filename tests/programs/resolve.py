"""Reads NAME,VERSION,FLAGS lines, and prints whose function each look-up gives, by both ABIs."""

import ctypes
import sys

from driver import cuda


class Symbol(ctypes.Structure):
    _fields_ = [(name, ctypes.c_char_p) for name in ("file", "base", "name", "address")]


def owner(function):
    symbol = Symbol()
    if not ctypes.CDLL("libdl.so.2").dladdr(function, ctypes.byref(symbol)):
        return "none"
    return "gpuleak" if b"libgpuleak" in symbol.file else symbol.name.decode()


for line in sys.stdin:
    name, version, flags = line.split(",")[:3]
    new, old, status = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_int(-1)
    rest = int(version), ctypes.c_uint64(int(flags))
    result = cuda.cuGetProcAddress_v2(name.encode(), ctypes.byref(new), *rest, ctypes.byref(status))
    cuda.cuGetProcAddress(name.encode(), ctypes.byref(old), *rest)
    assert new.value == old.value
    exported = [
        symbol
        for symbol in sys.argv[1:]
        if ctypes.cast(cuda[symbol], ctypes.c_void_p).value == new.value
    ]
    print(result, status.value, owner(new), *exported)
