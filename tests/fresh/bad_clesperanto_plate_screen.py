"""Measure stained area per well; the errors kept for the summary pin each failed well's images."""

import numpy as np
import pyclesperanto as cle


def photograph(well):
    rng = np.random.default_rng(well)
    image = rng.normal(10, 2, (512, 512)).astype(np.float32)
    if well % 4:
        for y, x in rng.integers(0, 490, (30, 2)):
            image[y : y + 14, x : x + 14] += 100
    return image


def stained_area(well):
    image = cle.push(photograph(well))
    smooth = cle.gaussian_blur(image, sigma_x=1, sigma_y=1)
    mask = cle.greater_constant(smooth, scalar=50)
    area = int(np.count_nonzero(cle.pull(mask)))
    if area < 100:
        raise ValueError(f"well {well} looks empty")
    return area


def main():
    areas, problems = {}, []
    for well in range(32):
        try:
            areas[well] = stained_area(well)
        except ValueError as problem:
            problems.append(problem)
    print(f"mean area {np.mean(list(areas.values())):.0f} pixels in {len(areas)} wells")
    for problem in problems:
        print("skipped:", problem)


if __name__ == "__main__":
    main()
