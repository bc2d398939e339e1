"""What counts as leaked, on the stand-in driver and on PoCL."""

import pytest
from harness import COMPILER, SHARED, WITH_CUDA, bare, build, launched, plain

PER_THREAD = "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"
PLANTERS = {
    "cuda": ("cuda_memory.c", *WITH_CUDA),
    "cuda-per-thread": ("cuda_memory.c", PER_THREAD, *WITH_CUDA),
    "virtual": ("cuda_virtual.c", *WITH_CUDA),
    "graphs": ("cuda_graphs.c", *WITH_CUDA),
    "graphs-per-thread": ("cuda_graphs.c", PER_THREAD, *WITH_CUDA),
    "opencl": ("opencl_memory.c", "-lOpenCL"),
}
if COMPILER != "gcc":  # there is no OpenCL for another processor
    del PLANTERS["opencl"]
CASES = [(api, case) for api in PLANTERS for case in plain(build(*PLANTERS[api])).stdout.split()]


@pytest.mark.parametrize(("api", "case"), CASES)
def test_reports_the_planted_bytes(api, case):
    leaking = bare(build(*PLANTERS[api]), case, "leak")
    assert (leaking.status, leaking.leaked) == (23, int(leaking.stdout))
    clean = launched(build(*PLANTERS[api]), case, "clean")
    assert (clean.status, clean.leaked) == (0, 0)


@pytest.mark.parametrize(
    ("case", "call", "resource"),
    [
        ("device", "cuMemAlloc", "device"),
        ("pitched", "cuMemAllocPitch", "device"),
        ("managed", "cuMemAllocManaged", "managed"),
        ("pinned", "cuMemAllocHost", "pinned"),
        ("pool_destroyed_first", "cuMemAllocFromPoolAsync", "device"),
    ],
)
def test_names_the_call_and_resource(case, call, resource):
    worst = bare(build(*PLANTERS["cuda-per-thread"]), case, "leak").findings("leak")[0]
    assert (worst["api"], worst["call"], worst["resource"]) == ("cuda", call, resource)


@pytest.mark.parametrize(
    ("case", "torn_down", "peak"),
    [
        ("context_destroyed", 3, 2048),
        ("context_detached", 1, 2048),
        ("primary_released", 1, 2048),
        ("primary_reset", 2, 2048),
        ("stream_ordered_outlives_context", 0, 96),
    ],
)
def test_teardown_takes_only_what_belongs_to_the_context(case, torn_down, peak):
    result = bare(build(*PLANTERS["cuda"]), case, "leak")
    assert result.only("leak")["torn_down"] == torn_down
    assert result.report["summary"]["peak_bytes"] == peak


def test_counts_what_the_site_freed():
    result = bare(build(*PLANTERS["cuda"]), "device", "leak")
    assert "5 of this site's 10 allocations were freed" in result.stderr


def faults(case, **variables):
    return bare(build("cuda_faults.c", *WITH_CUDA), case, **variables)


def test_a_refused_free_frees_nothing():
    assert faults("refused_free").leaked == 100


def test_a_free_after_the_driver_shut_down_counts():
    assert faults("free_after_shutdown").status == 0


def test_each_finding_has_its_device():
    leaks = faults("two_devices").findings("leak")
    found = [(leak["device"], leak["bytes"], leak["torn_down"]) for leak in leaks]
    assert found == [(1, 101, 1), (0, 100, 0)]


def test_a_handle_is_counted_but_fails_only_when_asked_to():
    result = faults("open_pool")
    assert (result.status, result.only("handle")["resource"]) == (0, "pool")
    assert "1 handle open" in result.stderr
    assert faults("open_pool", GPULEAK_FAIL_ON="handle").status == 23


def test_the_device_is_the_streams_the_pools_or_the_blocks():
    assert [leak["device"] for leak in faults("on_other_devices").findings("leak")] == [1] * 4


def test_a_green_context_keeps_the_primary_one():
    (finding,) = faults("green_context").report["findings"]
    assert (finding["bytes"], finding["torn_down"]) == (10, 1)


def test_a_mapped_buffer_keeps_external_memory():
    leak = faults("external_memory").only("leak")
    assert (leak["bytes"], leak["related"][0]["call"]) == (4096, "cuExternalMemoryGetMappedBuffer")


def test_an_updated_graph_allocates_what_its_new_nodes_do():
    assert faults("updated_graph").leaked == 200


def test_pipes_gl_objects_and_usm():
    loader = build("vendor_loader.c", "-Wl,-Bsymbolic", *SHARED)
    result = bare(build("vendor_client.c", str(loader)))
    assert [(f["kind"], f["call"], f["bytes"]) for f in result.report["findings"]] == [
        ("leak", "clDeviceMemAllocINTEL", 300),
        ("leak", "clHostMemAllocINTEL", 200),
        ("leak", "clCreatePipe", 100),
        ("oom", "clCreateBuffer", 1 << 40),
        ("handle", "clCreateFromGLBuffer", 0),
    ]


def total(result, kind, **where):
    found = result.findings(kind)
    return sum(f["count"] for f in found if all(f[key] == value for key, value in where.items()))


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("seed", range(4))
def test_random_cuda_calls_agree_with_the_driver(seed, threads):
    result = bare(build("cuda_random.c", *WITH_CUDA), seed, threads, 30000, GPULEAK_LOG="log")
    leaked, allocations, handles, refused, peak = map(int, result.stdout.split())
    summary = result.report["summary"]
    assert (result.leaked, summary["allocations"]) == (leaked, allocations)
    assert (total(result, "handle"), total(result, "misuse")) == (handles, refused)
    assert not result.findings("unchecked")
    assert threads > 1 or summary["peak_bytes"] == peak


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("seed", range(4))
def test_random_opencl_calls_agree_with_destructor_callbacks(seed, threads):
    result = bare(build("opencl_random.c", "-lOpenCL"), seed, threads, 20000, GPULEAK_LOG="log")
    leaked, contexts = map(int, result.stdout.split())
    assert (result.leaked, total(result, "handle", resource="context")) == (leaked, contexts)
    assert not result.findings("misuse")


def test_a_context_that_came_by_no_known_route():
    result = faults("standin_start_unseen")
    assert (result.status, "no call was seen" in result.only("unchecked")["message"]) == (23, True)
    assert faults("loaded_only").stderr == ""
