"""Move particles with tinygrad; each state links to its parent, so no old state is ever freed."""

import os
from dataclasses import dataclass

import numpy as np

os.environ.setdefault("DEV", "CL")

from tinygrad import Tensor

COUNT = 50_000
DT = 0.01


@dataclass
class State:
    positions: Tensor
    time: float = 0.0
    parent: "State | None" = None

    def advance(self, wind):
        moved = (self.positions + DT * (wind - self.positions)).realize()
        return State(moved, self.time + DT, parent=self)

    def last_shift(self):
        return np.abs((self.positions - self.parent.positions).numpy()).max()


def main():
    rng = np.random.default_rng(2)
    wind = Tensor(rng.standard_normal((COUNT, 3), dtype=np.float32)).realize()
    state = State(Tensor(rng.random((COUNT, 3), dtype=np.float32)).realize())
    for step in range(1, 61):
        state = state.advance(wind)
        if step % 15 == 0:
            print(f"t={state.time:.2f}: largest shift {state.last_shift():.4f}")


if __name__ == "__main__":
    main()
