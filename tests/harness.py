"""Builds client programs and runs them under the real library and reporter."""

import functools
import hashlib
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
# scripts/test-builds and scripts/test-aarch64 point the tests at other builds.
BUILD = Path(os.environ.get("TEST_BUILD", ROOT / "build"))
SANITIZER_RUNTIME = os.environ.get("TEST_PRELOAD")
COMPILER = os.environ.get("TEST_CC", "gcc")
GPULEAK = BUILD / "bin/gpuleak"
DRIVER = BUILD / "tests/driver"
PROGRAMS = ROOT / "tests/programs"
CUDA = Path(sysconfig.get_path("purelib")) / "nvidia/cu13"
PYTHON = sys.executable
LIBRARIES_PYTHON = ROOT / "build/libraries/bin/python"

WITH_CUDA = (f"-L{DRIVER}", "-l:libcuda.so.1")
SHARED = ("-shared", "-fPIC")

# Markup, a terminal escape, SARIF's own syntax, a character that XML forbids, and a bad byte.
HOSTILE = b"</script><script>alert(1)</script><!--]]>&\"'\x1b[31m[link](x) {0}\xef\xbf\xbf\xff"

CUDA_HEADERS = "#define __CUDA_API_VERSION_INTERNAL\n#include <cuda.h>\n"
OPENCL_HEADERS = (
    "#define CL_TARGET_OPENCL_VERSION 300\n#define CL_ENABLE_BETA_EXTENSIONS\n"
    "#include <CL/opencl.h>\n#include <CL/cl_egl.h>\n"
)

# Through a link, because LD_PRELOAD cannot hold a path with a space.
_scratch = tempfile.TemporaryDirectory()
LIBRARY = Path(_scratch.name) / "libgpuleak.so"
LIBRARY.symlink_to(BUILD / "lib/libgpuleak.so")


@functools.cache
def build(source, *flags, compiler=COMPILER, name=None):
    source = PROGRAMS / source
    folder = Path(_scratch.name) / hashlib.md5(repr((source, flags, compiler)).encode()).hexdigest()
    folder.mkdir(exist_ok=True)
    output = folder / (name or (f"lib{source.stem}.so" if "-shared" in flags else source.stem))
    options = ["-O2", "-g", "-Wall", "-Werror", "-Wno-deprecated-declarations", "-D_GNU_SOURCE"]
    includes = ["-isystem", CUDA / "include", f"-I{ROOT}/tests/driver", f"-I{ROOT}/include"]
    command = [compiler, *options, *includes, "-o", output, source, *flags, "-pthread", "-ldl"]
    subprocess.run(command, check=True)
    return output


def environment(**extra):
    inherited = {name: value for name, value in os.environ.items() if "GPULEAK" not in name}
    variables = {
        **inherited,
        "LD_LIBRARY_PATH": str(DRIVER),
        "POCL_CACHE_DIR": str(ROOT / "build/pocl-cache"),
        **{name: str(value) for name, value in extra.items()},
    }
    if SANITIZER_RUNTIME:
        variables["LD_PRELOAD"] = f"{SANITIZER_RUNTIME} {variables.get('LD_PRELOAD', '')}".strip()
    return variables


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    report: dict

    @property
    def leaked(self):
        return self.report["summary"]["leaked_bytes"]

    def findings(self, kind):
        return [finding for finding in self.report["findings"] if finding["kind"] == kind]

    def only(self, kind):
        (finding,) = self.findings(kind)
        return finding


def plain(*command, stdin=None, **variables):
    """Runs a command. If that writes report.json, it becomes the result's report."""
    path = Path("report.json")
    path.unlink(missing_ok=True)
    done = subprocess.run(
        [os.fspath(word) if isinstance(word, (Path, bytes)) else str(word) for word in command],
        env=environment(**variables),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    report = json.loads(path.read_text()) if path.exists() else None
    return Result(done.returncode, done.stdout, done.stderr, report)


def bare(*command, **variables):
    return plain(*command, **{"LD_PRELOAD": LIBRARY, "GPULEAK_JSON": "report.json", **variables})


def launched(*command, flags=(), **variables):
    return plain(GPULEAK, "run", "--json", "report.json", *flags, "--", *command, **variables)


def report(*words, **variables):
    return plain(GPULEAK, "report", "--json", "report.json", *words, **variables)


def start(*command, **variables):
    """Starts a program that prints a line when it is ready, and goes on when it gets one."""
    process = subprocess.Popen(
        [str(word) for word in command],
        env=environment(**variables),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    process.first_line = process.stdout.readline()
    return process


def await_json(path):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        try:
            return json.loads(Path(path).read_text())
        except (OSError, ValueError):
            time.sleep(0.01)
    raise TimeoutError(path)


def line_of(source, mark):
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if mark in line]
    return number


def places(stack):
    return [(frame["function"], Path(frame["file"] or "").name, frame["line"]) for frame in stack]


def functions(stack):
    return [frame["function"] for frame in stack]


def python_frames(stack):
    return [frame for frame in stack if frame["language"] == "python"]


both_ways = pytest.mark.parametrize("way", [bare, launched])

OTHER_PYTHONS = {path.parts[-3]: path for path in ROOT.glob("build/pythons/*/bin/python")}
UNKNOWN_PYTHON = OTHER_PYTHONS.pop("315", None)
PYTHONS = {"system": PYTHON, **dict(sorted(OTHER_PYTHONS.items()))}
each_python = pytest.mark.parametrize("python", PYTHONS.values(), ids=PYTHONS)


@functools.cache
def unshare(*namespaces):
    """The start of a command that runs in new namespaces. Many containers allow none."""
    command = ["unshare", *([] if os.getuid() == 0 else ["--map-root-user"]), *namespaces]
    if subprocess.run([*command, "true"], capture_output=True, check=False).returncode:
        assert not os.environ.get("CI"), "CI needs namespaces"
        pytest.skip("this machine allows no new namespaces")
    return command
