"""Makes and drops meshes, with the library from warp_bvh.c. Usage: warp_bvh.py LIBRARY [--fixed]"""

import ctypes
import sys

warp = ctypes.CDLL(sys.argv[1])
warp.mesh_create_device.restype = ctypes.c_void_p


class Mesh:
    def __init__(self, triangles: int) -> None:
        self.id = ctypes.c_void_p(warp.mesh_create_device(ctypes.c_size_t(triangles)))

    def __del__(self) -> None:
        warp.mesh_destroy_device(self.id, "--fixed" in sys.argv)


warp.warp_start()
for _ in range(1000):
    Mesh(triangles=12)
warp.warp_stop()
