"""Descends a gradient, then scores the fit; with --leak it keeps every step's residuals."""

import sys

import drjit as dr
from drjit.cuda.ad import Float

LEAK = "--leak" in sys.argv
SIZE = 1 << 16


def main():
    target = dr.sin(dr.linspace(Float, 0, 6, SIZE))
    curve = dr.zeros(Float, SIZE)
    progress = []
    for _ in range(30):
        dr.enable_grad(curve)
        residual = dr.square(curve - target)
        dr.backward(residual)
        curve = Float(dr.detach(curve) - 0.1 * dr.grad(curve))
        residual = dr.detach(residual)
        dr.eval(curve, residual)  # allocates
        progress.append(residual if LEAK else residual[SIZE // 4])  # the mistake

    for shift in range(10):
        error = dr.abs(curve - dr.sin(dr.linspace(Float, 0, 6, SIZE) + shift / 100))
        dr.eval(error)
    print(len(progress), "steps;", len(error), "points scored")


main()
