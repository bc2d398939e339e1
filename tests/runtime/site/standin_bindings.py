"""Points cuda-bindings, and with it CuPy, at the stand-in runtime.

cuda-bindings holds a static copy of the runtime, which no preload can replace. But its clients
take each function from a Cython capsule as they are imported, so the capsules are changed first.
"""


def adapt(cyruntime):
    # Not at the top, where every interpreter would load it as it starts.
    import ctypes

    runtime = ctypes.CDLL("libcudart.so.13")
    for name, capsule in cyruntime.__pyx_capi__.items():
        if hasattr(runtime, name):
            ctypes.pythonapi.PyCapsule_SetPointer(ctypes.py_object(capsule), runtime[name])
