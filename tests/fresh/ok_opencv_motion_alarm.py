"""Detect motion in a synthetic video with OpenCV by comparing with a frame from a second ago."""

import os
from collections import deque

import cv2
import numpy as np

os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":CPU:")

FPS = 15


def camera(frames):
    scene = np.random.default_rng(1).integers(60, 90, (480, 640, 3), dtype=np.uint8)
    for index in range(frames):
        frame = scene.copy()
        if 40 < index < 90:
            cv2.circle(frame, (index * 6, 240), 40, (240, 240, 240), -1)
        yield frame


recent = deque(maxlen=FPS)
alarms = []
for number, frame in enumerate(camera(120)):
    grey = cv2.GaussianBlur(cv2.cvtColor(cv2.UMat(frame), cv2.COLOR_BGR2GRAY), (5, 5), 0)
    if len(recent) == FPS:
        _, moved = cv2.threshold(cv2.absdiff(grey, recent[0]), 30, 255, cv2.THRESH_BINARY)
        if np.count_nonzero(moved.get()) > 500:
            alarms.append(number)
    recent.append(grey)
print(len(alarms), "frames with motion")
