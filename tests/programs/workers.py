"""Usage: workers.py METHOD. The parent leaks 7 bytes; workers hold theirs until they are ended."""

import multiprocessing
import subprocess
import sys

from driver import allocate, cuda, use_gpu


class Block:
    def __init__(self, size):
        self.pointer = allocate(size)

    def __del__(self):
        cuda.cuMemFree_v2(self.pointer)


held = []


def work(size):
    use_gpu()
    held.append(Block(size))
    return size


if __name__ == "__main__":
    use_gpu()
    if "leak" in sys.argv:
        allocate(7)
    subprocess.run(["true"], check=True)
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        print(sum(pool.map(work, [1000] * 4)))
