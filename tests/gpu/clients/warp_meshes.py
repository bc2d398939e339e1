"""Makes and drops 100 meshes."""

import os

import numpy
import warp

warp.init()
with warp.ScopedDevice(os.environ.get("WARP_DEVICE", "cuda:0")):
    points = warp.array(numpy.eye(4, 3, dtype="f"), dtype=warp.vec3)
    indices = warp.array(numpy.array([0, 1, 2, 0, 1, 3], "i"), dtype=warp.int32)
    for _ in range(100):
        warp.Mesh(points, indices)
    del points, indices
    warp.synchronize()
print("done")
