"""What gpuleak costs on a GPU, beside compute-sanitizer and PyTorch's own recorder."""

import re
import sys

from suite import CLIENTS, expect, need_module, need_program

TOOLS = {
    "none": ((), {}),
    "gpuleak": ((), {"LD_PRELOAD": "libgpuleak.so", "GPULEAK_FAIL_ON": "none"}),
    "compute-sanitizer": (("compute-sanitizer", "--leak-check", "full"), {}),
    "PyTorch's recorder": ((), {"RECORD_HISTORY": 1}),
}


def microseconds(check, loop, tool):
    prefix, variables = TOOLS[tool]
    output = check.plain(
        *prefix, sys.executable, CLIENTS / "torch_loops.py", loop, **variables
    ).stdout
    found = re.search(r"^us (\S+)", output, re.M)
    expect(found, f"the loop did not finish under {tool}")
    return float(found[1])


def side_by_side(check, loop):
    """What each tool adds to a step. The two that lie close are run three times, in turn."""
    need_module("torch")
    need_program("compute-sanitizer")
    times = {}
    for tool in [*TOOLS, "none", "gpuleak", "none", "gpuleak"]:
        times[tool] = min(times.get(tool, float("inf")), microseconds(check, loop, tool))
    alone = times.pop("none")
    added = {tool: time - alone for tool, time in times.items()}
    return (
        alone,
        added,
        f"{alone:.2f} us a step; "
        + ", ".join(f"{tool} {cost:+.2f}" for tool, cost in added.items()),
    )


def training(check):
    alone, added, figures = side_by_side(check, "training")
    expect(added["gpuleak"] < alone / 100, f"over 1%: {figures}")
    return figures


def allocating(check):
    _, added, figures = side_by_side(check, "allocating")
    expect(
        added["gpuleak"] <= added["compute-sanitizer"] / 10,
        f"over a tenth of the sanitizer's: {figures}",
    )
    expect(
        added["gpuleak"] <= added["PyTorch's recorder"] / 2,
        f"over half of the recorder's: {figures}",
    )
    return figures


def checks():
    yield "cost: a training loop", training
    yield "cost: an allocation-heavy loop", allocating
