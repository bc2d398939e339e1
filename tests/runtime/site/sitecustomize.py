"""Points cuda-bindings, and with it CuPy, at the stand-in runtime.

cuda-bindings holds a static copy of the runtime, which no preload can replace. But its clients
take each function from a Cython capsule as they are imported, so the capsules are changed first.
"""

import ctypes
import sys
from importlib.machinery import ExtensionFileLoader, PathFinder


class Loader(ExtensionFileLoader):
    def exec_module(self, module):
        super().exec_module(module)
        runtime = ctypes.CDLL("libcudart.so.13")
        for name, capsule in module.__pyx_capi__.items():
            if hasattr(runtime, name):
                ctypes.pythonapi.PyCapsule_SetPointer(ctypes.py_object(capsule), runtime[name])


class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name != "cuda.bindings.cyruntime":
            return None
        spec = PathFinder.find_spec(name, path)
        if spec:
            spec.loader = Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, Finder)
