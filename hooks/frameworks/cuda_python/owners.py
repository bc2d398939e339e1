"""The objects of cuda-core and cuda-bindings. hooks/python/shutdown.py explains the names."""

OWNERS = {"Buffer": lambda buffer: [int(buffer.handle)]}
POINTERS = {"CUdeviceptr": int}
