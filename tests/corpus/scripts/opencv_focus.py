"""Rejects blurred photographs; with --leak it stores each exception, and so its frame's UMats."""

import sys

import cv2
import numpy as np

LEAK = "--leak" in sys.argv


class BlurredError(Exception):
    pass


def photographs(count):
    rng = np.random.default_rng(3)
    for number in range(count):
        contrast = 256 if number % 3 == 0 else 8
        yield rng.integers(contrast, size=(360, 480), dtype=np.uint8)


def sharpness(photograph):
    edges = cv2.Laplacian(cv2.UMat(photograph), cv2.CV_32F)  # allocates
    score = float(edges.get().var())
    if score < 1000:
        raise BlurredError(f"sharpness is only {score:.0f}")
    return score


if not cv2.ocl.useOpenCL():
    sys.exit("OpenCV found no OpenCL device")

scores, rejected = [], {}
for number, photograph in enumerate(photographs(45)):
    try:
        scores.append(sharpness(photograph))
    except BlurredError as error:
        rejected[number] = error if LEAK else str(error)  # the mistake
print(f"{len(scores)} sharp, {len(rejected)} rejected; the first because {rejected[1]}")
