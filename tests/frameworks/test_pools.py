"""Frameworks' pools: the real ones where they run, and PyTorch's through a stand-in caller."""

import os

import pytest
from harness import (
    LIBRARY,
    PROGRAMS,
    PYTHON,
    SHARED,
    WITH_CUDA,
    bare,
    both_ways,
    build,
    launched,
    line_of,
    plain,
)

SIZE = 1 << 16
# PyCUDA, PyTorch and Taichi are tested only where a Python that has them is given: docs/testing.md.
EXTRA_PYTHON = os.environ.get("TEST_FRAMEWORKS_PYTHON")
EXTRAS = {
    "pycuda": ("pycuda", ""),
    "real_torch": ("torch", ""),
    "real_torch_expandable": ("torch", "expandable_segments:True"),
    "real_torch_async": ("torch", "backend:cudaMallocAsync"),
}
EXACT = ["pytorch", "cupy", "pyopencl", "pyopencl_svm", *(EXTRAS if EXTRA_PYTHON else [])]


def torch_command(*flags):
    c10 = build("c10.cpp", *SHARED, *flags, compiler="g++")
    allocator = build("c10_cuda.cpp", "-O0", *SHARED, *flags, str(c10), *WITH_CUDA, compiler="g++")
    return PYTHON, PROGRAMS / "torch_client.py", allocator


def run(framework, case, **variables):
    if framework == "pytorch":
        return bare(*torch_command(), case, **variables)
    python = EXTRA_PYTHON if framework in EXTRAS else PYTHON
    framework, settings = EXTRAS.get(framework, (framework, ""))
    if framework == "torch":
        preloads = f"{LIBRARY} {build('torch_runtime.c', *SHARED, *WITH_CUDA)}"
        variables.update(LD_PRELOAD=preloads, NO_KERNELS=1, PYTORCH_CUDA_ALLOC_CONF=settings)
    runtime = build("cupy_runtime.c", *SHARED, *WITH_CUDA)
    variables.update(HOME=os.getcwd(), OPENCV_OPENCL_DEVICE=":CPU:")
    return bare(python, PROGRAMS / "pool_client.py", framework, case, runtime, **variables)


def is_at(finding, mark):
    lines = [each["line"] for each in finding["stack"] if "pool_cases" in (each["file"] or "")]
    return lines[0] == line_of("pool_cases.py", mark)


def kinds(result):
    return {finding["kind"] for finding in result.report["findings"]} - {"handle"}


@pytest.mark.parametrize("framework", [*EXACT, "drjit", "numba", "opencv"])
def test_a_correct_program_passes(framework):
    result = run(framework, "clean")
    assert (result.status, kinds(result)) == (0, set()), result.stderr
    assert result.report["summary"]["allocations"] > 0


@pytest.mark.parametrize("framework", EXACT)
def test_a_leak_is_charged_to_its_line(framework):
    result = run(framework, "leak")
    assert (result.status, result.leaked) == (23, SIZE)
    assert is_at(result.only("leak"), "the leak")
    (pool,) = result.report["pools"]
    assert result.report["summary"]["cached_bytes"] == max(0, pool["reserved_bytes"] - SIZE)


@pytest.mark.parametrize("framework", [*EXACT, "plain_pyopencl", "numba"])
def test_a_growing_list_is_charged_to_its_line(framework):
    result = run(framework, "grow")
    assert (result.status, kinds(result)) == (0, {"growth"})
    assert is_at(result.only("growth"), "the growth")
    assert result.only("growth")["bytes"] == 100 * SIZE


@pytest.mark.parametrize("framework", [*EXACT, "plain_pyopencl", "numba"])
def test_garbage_is_charged_to_its_line(framework):
    finding = run(framework, "cycle").only("gc")
    assert is_at(finding, "the garbage")
    assert (finding["bytes"], finding["waited_bytes"]) == (20 * SIZE, 15 * SIZE)


@pytest.mark.parametrize("framework", ["cupy", "pyopencl", "pyopencl_svm"])
def test_blocks_may_change_threads(framework):
    result = run(framework, "threads")
    assert (result.status, result.report["pools"][0]["peak_used_bytes"]) == (0, SIZE)


@pytest.mark.parametrize("framework", [*EXACT, "plain_pyopencl", "drjit"])
def test_a_daemon_thread_excuses_no_leak(framework):
    result = run(framework, "daemon_and_leak")
    assert (result.leaked, result.report["summary"]["live_bytes"]) == (2 * SIZE, 5 * SIZE)


def test_drjit_gives_the_total_and_the_first_requester():
    result = run("drjit", "leak")
    assert (result.leaked, result.only("leak")["first_requester"]) == (SIZE, "Dr.Jit's pool")
    assert "first requester" in result.stderr
    assert is_at(run("drjit", "grow").only("growth"), "the growth")


if EXTRA_PYTHON:

    def test_taichis_preallocation_is_unchecked():
        result = bare(
            EXTRA_PYTHON, PROGRAMS / "pool_client.py", "taichi", "clean", HOME=os.getcwd()
        )
        assert (result.leaked, "Taichi" in result.only("unchecked")["message"]) == (0, True)


def test_numba_has_its_queue_cached_and_no_more():
    script = """from numba import cuda
arrays = [cuda.device_array(size, "b") for size in (100, 200, 4000)] + [cuda.pinned_array(8, "b")]
del arrays[0]
arrays[1].gpu_data._mem._finalizer.detach()"""
    summary = bare(PYTHON, "-c", script).report["summary"]
    assert (summary["leaked_bytes"], summary["cached_bytes"]) == (4000, 308)


def test_opencv_fails_for_one_in_each_iteration():
    script = """import ctypes, cv2, numpy
for _ in range(10):
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(cv2.UMat(numpy.zeros((64, 64), "B"))))"""
    assert bare(PYTHON, "-c", script, OPENCV_OPENCL_DEVICE=":CPU:").leaked == 10 * 4096


@pytest.mark.parametrize("then", ["pass", "del block; pool.free_held(); keep(pool)"])
def test_a_buffer_that_its_pool_has_released_is_no_longer_cached(then):
    script = f"""import ctypes, pyopencl as cl, pyopencl.tools as tools
keep = lambda each: ctypes.pythonapi.Py_IncRef(ctypes.py_object(each))
pool = tools.MemoryPool(tools.ImmediateAllocator(cl.CommandQueue(cl.create_some_context(False))))
block = pool(1); keep(cl.Buffer.from_int_ptr(block.int_ptr)); {then}"""
    summary = bare(PYTHON, "-c", script).report["summary"]
    assert (summary["leaked_bytes"], summary["cached_bytes"]) == (1, 0)


@pytest.mark.second_preload
def test_pyopencl_pool_behaves_as_before():
    script = """import numpy, pyopencl as cl, pyopencl.array as array, pyopencl.tools as tools
queue = cl.CommandQueue(cl.create_some_context(False))
pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
print(array.sum(array.to_device(queue, numpy.arange(9.0), allocator=pool) * 2).get(), type(pool(0)))
block = pool.allocate(size=100); block.release(); print(pool.active_bytes)
print(pool.allocate.__doc__, pool.__call__.__name__)
import ctypes; ctypes.pythonapi.Py_IncRef(ctypes.py_object(block))
for bad in (lambda: pool("text"), block.release):
    try: bad()
    except Exception as error: print(error)"""
    result = bare(PYTHON, "-c", script)
    assert (result.status, result.stdout) == (0, plain(PYTHON, "-c", script).stdout)
    assert not result.findings("gc")


@pytest.mark.parametrize("flags", [(), ("-DTOTAL=int64_t",), ("-fno-plt",)])
@pytest.mark.parametrize("variables", [{}, {"EXPANDABLE": 1}])
def test_pytorch_builds_and_segments(flags, variables):
    command = *torch_command(*flags), "leak"
    result = bare(*command, **variables)
    assert (result.leaked, result.stdout) == (SIZE, plain(*command, **variables).stdout)
    assert result.report["pools"][0]["reserved_bytes"] == result.report["summary"]["peak_bytes"]


def test_pytorch_on_the_cpu_is_no_gpu_use():
    assert "no CUDA" in launched(*torch_command(), "cpu").only("unchecked")["message"]


def test_pytorch_out_of_memory_is_one_finding():
    (idle,) = run("pytorch", "oom").only("oom")["related"]
    assert (idle["description"], idle["bytes"]) == ("PyTorch", 4 << 20)


def test_pytorch_pool_that_grows_while_idle():
    assert run("pytorch", "fragment").only("pool")["pool"] == "PyTorch"


@both_ways
def test_an_unknown_pytorch_is_unchecked_until_its_pool_is_off(way):
    command = *torch_command("-DTOTAL=double"), "leak"
    result = way(*command)
    assert (result.status, result.leaked) == (23, 0)
    assert "--pools off" in result.only("unchecked")["message"]
    result = way(*command, GPULEAK_POOLS=" Off")
    assert (kinds(result), result.leaked) == ({"leak"}, SIZE)
    assert is_at(result.only("leak"), "the leak")
