"""The GPU check's own machinery, as far as it can run without a GPU."""

import shutil
from pathlib import Path

import pytest
from harness import ROOT, plain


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
    """The runtime needs the real driver, so its cases must fail here, and no others."""
    copy = shutil.copytree(bundle, "copy")
    result = plain(Path(copy, "gpu-check"), "results")
    lines = result.stdout.splitlines()
    assert result.status == 1
    assert sum(line.startswith("ok ") for line in lines) >= 26
    assert all("runtime" in line for line in lines if line.startswith("FAIL"))
    assert "cuMemAllocPitch" in Path("results/reports.txt").read_text()
