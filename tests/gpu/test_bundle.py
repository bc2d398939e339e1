"""The GPU check's own machinery, as far as it can run without a GPU."""

import os
import shutil
import tarfile
from pathlib import Path

import pytest
from harness import PYTHON, ROOT, plain


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made") / "bundle"
    result = plain(ROOT / "scripts/bundle", folder)
    assert result.status == 0, result.stderr
    return folder.rename(folder.with_name("moved"))


def test_without_a_gpu(bundle):
    result = plain(bundle / "gpu-check", "results", CUDA_VISIBLE_DEVICES="", LD_LIBRARY_PATH="")
    assert result.status == (1 if Path("/dev/nvidiactl").exists() else 77)
    assert "GPU" in result.stdout + result.stderr


def test_the_bundle_brings_its_own_libraries(bundle):
    loaded = plain(
        bundle / "bin/gpuleak", "run", bundle / "cases/cuda_memory", "device", LD_DEBUG="libs"
    )
    started = [line.split()[-1] for line in loaded.stderr.splitlines() if "calling init:" in line]
    for name in ("libdw", "libelf", "libjansson", "libunwind", "liblzma"):
        paths = [path for path in started if name in path]
        assert paths
        assert all(path.startswith(str(bundle)) for path in paths)


def test_on_the_stand_in(bundle):
    """The CUDA runtime needs the real driver, so what uses it must fail here, and nothing else."""
    copy = shutil.copytree(bundle, "copy")
    path = f"{Path(PYTHON).parent}:{os.environ['PATH']}"
    result = plain(Path(copy, "gpu-check"), "results", PATH=path, HOME=os.getcwd())
    rows = [
        line.strip("| ").split(" | ")
        for line in Path("results/summary.md").read_text().splitlines()[6:]
    ]
    passed = [title for outcome, title, *_ in rows if outcome == "ok"]
    assert result.status == 1
    assert all(title.startswith("runtime") for outcome, title, *_ in rows if outcome == "FAIL"), (
        result.stdout
    )
    assert "nvcc failed" not in result.stdout
    assert sum(title.startswith("cuda_") for title in passed) == 27
    assert sum(title.startswith(("numba", "cuda-bindings", "Dr.Jit")) for title in passed) == 9
    with tarfile.open("results/reports.tar.xz") as reports:
        assert (
            b"cuMemAllocPitch" in reports.extractfile("reports/cuda_memory-pitched/1.json").read()
        )
