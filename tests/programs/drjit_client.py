"""Usage: drjit_client.py leak|clean"""

import ctypes
import sys

import drjit as dr
from drjit.cuda import Float

for step in range(5):
    values = dr.arange(Float, 1000) * step
    dr.eval(values)

kept = dr.arange(Float, 1 << 18)
dr.eval(kept)
if sys.argv[1] == "leak":
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(kept))
