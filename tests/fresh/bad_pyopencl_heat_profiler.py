"""Diffuse heat along a rod; the profiler keeps every event though it reads only the last few."""

import numpy as np
import pyopencl as cl

SOURCE = """
__kernel void diffuse(__global const float *old, __global float *next) {
    int i = get_global_id(0), last = get_global_size(0) - 1;
    next[i] = 0.5f * old[i] + 0.25f * (old[max(i - 1, 0)] + old[min(i + 1, last)]);
}
"""


class Profiler:
    def __init__(self):
        self.events = []

    def record(self, event):
        self.events.append(event)

    def recent_microseconds(self):
        self.events[-1].wait()
        return np.mean([e.profile.end - e.profile.start for e in self.events[-20:]]) / 1000


context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
diffuse = cl.Program(context, SOURCE).build().diffuse
rod = np.zeros(1024, np.float32)
rod[500:524] = 100
flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
front, back = (cl.Buffer(context, flags, hostbuf=rod) for _ in range(2))
profiler = Profiler()
for step in range(1, 20001):
    profiler.record(diffuse(queue, rod.shape, None, front, back))
    front, back = back, front
    if step % 2000 == 0:
        print(f"step {step}: {profiler.recent_microseconds():.1f} microseconds a step")
cl.enqueue_copy(queue, rod, front)
print("hottest point", rod.max())
