"""Why a thing is alive, misuse, and running out of memory."""

from pathlib import Path

import pytest
from harness import WITH_CUDA, bare, build, launched, line_of, report

GIB = 1 << 30


def cuda(case, **variables):
    return bare(build("cuda_incidents.c", *WITH_CUDA), case, **variables)


def opencl(case):
    return launched(build("opencl_objects.c", "-lOpenCL"), case)


def line_in(source, owner):
    return next(f["line"] for f in owner["stack"] if Path(f["file"] or "").name == source)


def related(finding, role):
    return [entry for entry in finding["related"] if entry["role"] == role]


def handles(result):
    """Maps each handle's call to the calls that made its holders."""
    return {
        handle["call"]: sorted(holder["call"] for holder in related(handle, "holder"))
        for handle in result.findings("handle")
    }


def test_retains_and_releases_of_a_leaked_buffer():
    source = "opencl_memory.c"
    result = bare(build(source, "-lOpenCL"), "retained", "leak")
    history = {
        (entry["role"], line_in(source, entry), entry["count"])
        for entry in result.only("leak")["related"]
    }
    extra = line_of(source, "one too many")
    assert history == {
        ("retain", line_of(source, "balanced"), 3),
        ("release", line_of(source, "its match"), 3),
        ("retain", extra, 1),
        ("release", extra + 1, 1),
    }
    assert "retained 1 time at" in result.stderr


def test_a_sub_buffer_holds_its_parent():
    source = "opencl_memory.c"
    result = bare(build(source, "-lOpenCL"), "sub_buffer", "leak")
    leak = result.only("leak")
    (holder,) = related(leak, "holder")
    assert (leak["bytes"], leak["released"]) == (256 << 20, 1)
    assert line_in(source, holder) == line_of(source, "clCreateSubBuffer(")
    assert "kept alive by 1 × OpenCL sub-buffer" in result.stderr


def test_only_the_mapping_that_is_left_holds_a_block():
    source = "cuda_virtual.c"
    leak = bare(build(source, *WITH_CUDA), "released_while_mapped", "leak").only("leak")
    (holder,) = related(leak, "holder")
    assert line_in(source, holder) == line_of(source, "the first mapping")


def test_a_kernel_holds_its_program_and_that_its_context():
    result = opencl("kernels")
    assert result.status == 0
    assert handles(result) == {
        "clCloneKernel": [],
        "clCreateProgramWithSource": ["clCloneKernel"],
        "clCreateContext": ["clCreateProgramWithSource"],
    }


@pytest.mark.parametrize(
    ("case", "calls"),
    [
        ("events", ["clEnqueueMapBuffer", "clEnqueueReadBufferRect", "clEnqueueUnmapMemObject"]),
        ("others", ["clCreateCommandQueueWithProperties", "clCreateSampler", "clCreateUserEvent"]),
    ],
)
def test_what_holds_a_context(case, calls):
    assert handles(opencl(case)) == {"clCreateContext": calls, **{call: [] for call in calls}}


def test_a_double_free_shows_all_three_stacks():
    source = "cuda_incidents.c"
    result = cuda("double_free")
    (misuse,) = result.report["findings"]
    assert (result.status, misuse["count"], misuse["bytes"]) == (23, 3, 100)
    assert [line_in(source, owner) for owner in (misuse, *misuse["related"])] == [
        line_of(source, mark) for mark in ("the second free", "the first free", "twice freed")
    ]
    assert [entry["role"] for entry in misuse["related"]] == ["first-free", "allocation"]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("interior", "an interior pointer, 256 B into 1,000 B of CUDA device memory"),
        ("wrong_call", "the wrong call for CUDA pinned host memory from cuMemAllocHost"),
        ("unknown", "a pointer or handle that the driver does not know"),
        ("double_destroy", "double release of CUDA stream"),
    ],
)
def test_cuda_misuse(case, message):
    result = cuda(case)
    (misuse,) = result.report["findings"]
    assert (result.status, misuse["kind"], misuse["message"]) == (23, "misuse", message)
    assert bool(related(misuse, "allocation")) == (case != "unknown")
    assert cuda(case, GPULEAK_FAIL_ON="leak").status == 0


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("double_release", "double release"),
        ("released_too_often_while_held", "double release"),
        ("interior_svm", "interior pointer, 256 B"),
    ],
)
def test_opencl_misuse_is_reported_even_if_the_driver_crashes(case, message):
    result = opencl(case)
    assert (result.status != 0, result.report["verdict"]) == (True, "fail")
    assert message in result.only("misuse")["message"]


def test_what_the_driver_accepts_or_never_saw_is_no_misuse():
    for result in (cuda("innocent"), opencl("untracked"), opencl("null_release")):
        assert (result.status, result.report["findings"]) == (0, [])


def test_who_held_what_when_memory_ran_out():
    source = "cuda_incidents.c"
    result = cuda("out_of_memory")
    (oom,) = result.report["findings"]
    assert (result.status, oom["bytes"], oom["held_bytes"]) == (0, 3 * GIB, 15 * GIB)
    assert [(line_in(source, held), held["count"], held["bytes"]) for held in oom["related"]] == [
        (line_of(source, "the batches"), 3, 9 * GIB),
        (line_of(source, "the weights"), 1, 6 * GIB),
    ]
    assert cuda("out_of_memory", GPULEAK_FAIL_ON="oom").status == 23


def test_retries_from_many_sites_are_one_finding():
    result = cuda("retries")
    (oom,) = result.report["findings"]
    assert (result.status, oom["count"]) == (0, 1000)
    assert "tried again" in result.stderr


@pytest.mark.parametrize("case", ["double_free", "out_of_memory"])
def test_a_saved_report_keeps_the_reasons(case):
    result = cuda(case)
    Path("report.json").rename("saved.json")
    again = report("saved.json")
    assert (again.report, again.stderr) == (result.report, result.stderr)
