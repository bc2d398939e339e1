"""The five problems of docs/troubleshooting.md."""

import os

import pytest
from harness import ROOT, functions, line_of, plain, python_frames

EXAMPLES = ROOT / "examples"


def run(name, *words):
    return plain(EXAMPLES / "run", name, *words, GPULEAK_JSON="report.json", HOME=os.getcwd())


@pytest.mark.parametrize(
    "name", ["warp_bvh", "drjit_pools", "taichi_pools", "reikna_release", "drjit_dlpack"]
)
def test_the_fixed_form_passes(name):
    result = run(name, "--fixed")
    assert result.status == 0, result.stderr
    assert {finding["resource"] for finding in result.report["findings"]} <= {"context"}


def test_warp():
    result = run("warp_bvh")
    (leak,) = result.report["findings"]
    assert (result.status, leak["bytes"], leak["call"]) == (23, 88000, "cuMemAllocAsync")
    assert functions(leak["stack"])[0] == "bvh_create_device"


def test_drjit_pools():
    result = run("drjit_pools")
    assert (result.status, result.only("pool")["pool"]) == (23, "staging")
    assert "asynchronous" in result.only("misuse")["message"]
    result = run("drjit_pools", "--undescribed")
    assert (result.status, result.only("growth")["bytes"]) == (23, 200 << 20)


def test_taichi():
    result = run("taichi_pools")
    assert result.status == 23
    assert [
        each["description"] for each in result.only("oom")["related"] if each["role"] == "idle-pool"
    ] == ["fields"]
    assert "interior pointer" in result.only("misuse")["message"]


def test_reikna():
    result = run("reikna_release")
    (context,) = [each for each in result.findings("handle") if each["resource"] == "context"]
    (holder,) = [each for each in context["related"] if each["role"] == "holder"]
    assert (result.status, holder["description"]) == (23, "OpenCL program")
    assert python_frames(holder["stack"])[-1]["line"] == line_of(
        EXAMPLES / "reikna_release.py", "thread.compile("
    )
    assert "kept alive by 1 × OpenCL program" in result.stderr


def test_drjit_dlpack():
    result = run("drjit_dlpack")
    finding = result.only("gc")
    assert (result.status, finding["bytes"], finding["waited_bytes"]) == (23, 30 << 20, 10 << 20)
    assert python_frames(finding["stack"])[-1]["line"] == line_of(
        EXAMPLES / "drjit_dlpack.py", "device.allocate("
    )
