"""Real clients, on PoCL and on the stand-in driver."""

import re

import pytest
from harness import (
    PROGRAMS,
    PYTHON,
    ROOT,
    bare,
    both_ways,
    build,
    line_of,
    places,
    plain,
    python_frames,
)


@both_ways
def test_pyopencl(way):
    example = ROOT / "examples/opencl_leak.py"
    result = way(PYTHON, example)
    leak = result.only("leak")
    assert (result.status, leak["bytes"], leak["count"]) == (23, 50 * 4096, 50)
    place = places(python_frames(leak["stack"]))[0]
    assert place == ("upload", example.name, line_of(example, "cl.Buffer("))
    fixed = way(PYTHON, example, "--fixed")
    assert (fixed.status, len(fixed.stderr.splitlines())) == (0, 1)


def test_pyopencl_computes_the_same():
    script = (
        "import numpy, pyopencl as cl, pyopencl.array as array;"
        "queue = cl.CommandQueue(cl.create_some_context(False));"
        "print((array.to_device(queue, numpy.arange(9.0)) * 2).get().sum())"
    )
    result = bare(PYTHON, "-c", script)
    assert (result.status, result.stdout, result.report["findings"]) == (0, "72.0\n", [])


@pytest.mark.parametrize("per_thread", [0, 1])
def test_cuda_bindings(per_thread):
    command = PYTHON, PROGRAMS / "bindings_client.py"
    variables = {"CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM": per_thread}
    leaks = bare(*command, "leak", **variables).findings("leak")
    assert [(leak["bytes"], python_frames(leak["stack"])[-1]["line"]) for leak in leaks] == [
        (1000, line_of(command[1], "cuMemAlloc(")),
        (24, line_of(command[1], "cuMemAllocAsync(")),
    ]
    clean = bare(*command, "clean", **variables)
    assert (clean.status, clean.report["findings"]) == (0, [])


@both_ways
def test_drjit(way, tmp_path):
    script = PROGRAMS / "drjit_client.py"
    clean = way(PYTHON, script, "clean", HOME=tmp_path)
    assert (clean.status, clean.leaked) == (0, 0)
    assert clean.report["summary"]["allocations"] > 0
    result = way(PYTHON, script, "leak", HOME=tmp_path)
    leak = result.only("leak")
    assert (result.status, leak["bytes"]) == (23, 4 << 18)
    assert python_frames(leak["stack"])[-1]["line"] == line_of(script, "dr.eval(kept)")


def test_clblast():
    program = build("clblast_dot.c", "-lclblast", "-lOpenCL")
    result = bare(program)
    assert (result.status, result.report["findings"]) == (0, [])
    assert result.stdout == plain(program).stdout == f"{sum(i * i for i in range(256))}\n"


def test_clpeak():
    def without_timings(result):
        return re.sub(r"\d+\.\d+ us", "", result.stdout)

    result = bare("clpeak", "--kernel-latency")
    assert (result.status, result.leaked) == (0, 0)
    assert result.report["summary"]["allocations"] > 0
    assert without_timings(result) == without_timings(plain("clpeak", "--kernel-latency"))
