"""Usage: mesh.py LIBGEOMETRY [fixed]"""

import ctypes
import sys

geometry = ctypes.CDLL(sys.argv[1])
geometry.mesh_create.restype = ctypes.c_void_p


class Mesh:
    def __init__(self):
        self.handle = ctypes.c_void_p(geometry.mesh_create())

    def __del__(self):
        geometry.mesh_destroy(self.handle, "fixed" in sys.argv)


geometry.geometry_start()
for _ in range(1000):
    mesh = Mesh()
del mesh
geometry.geometry_stop()
