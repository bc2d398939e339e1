"""Planted leaks: gpuleak's bytes must equal those that the program says it planted."""

import functools
import re
import shutil
import subprocess
import threading
from pathlib import Path

from suite import BUNDLE, SCRATCH, Skipped, expect, need_program

BUILDS = {
    "static": ["-cudart", "static"],
    "shared": ["-cudart", "shared"],
    "per-thread": ["-cudart", "shared", "--default-stream", "per-thread"],
}
LIBRARIES = ["-lcublas", "-lcufft", "-lcudnn"]
_locks = {}


@functools.cache
def _compile(name, build):
    need_program("nvcc")
    source, program = BUNDLE / f"tests/gpu/{name}.cu", SCRATCH / f"{name}-{build}"
    toolkit = Path(shutil.which("nvcc")).resolve().parent.parent
    flags = [*BUILDS[build], f"-Xlinker=-rpath={toolkit}/lib64"]
    if name == "runtime_libraries":
        has_cudnn = any((root / "include/cudnn.h").exists() for root in (toolkit, Path("/usr")))
        flags += [*LIBRARIES, "-DWITH_CUDNN"] if has_cudnn else LIBRARIES[:-1]
    done = subprocess.run(
        ["nvcc", "-O2", "-g", source, "-o", program, *flags],
        capture_output=True,
        text=True,
        check=False,
    )
    expect(done.returncode == 0, f"nvcc failed: {done.stderr}")
    return program


def compiled(name, build):
    with _locks.setdefault((name, build), threading.Lock()):
        return _compile(name, build)


def cases_in(name):
    return re.findall(r"CASE\((\w+)\)", (BUNDLE / f"tests/gpu/{name}.cu").read_text())


def planted(check, program, case):
    leaking, clean = check.bare(program, case, "leak"), check.launched(program, case, "clean")
    expect(leaking.status == 23, f"status {leaking.status} with the leak")
    expect(leaking.leaked == int(leaking.stdout), f"{leaking.leaked} B, not {leaking.stdout}")
    files = [frame["file"] or "" for leak in leaking.findings("leak") for frame in leak["stack"]]
    expect(any(file.endswith((".c", ".cu")) for file in files), "no source line is named")
    expect(not leaking.findings("misuse", "unchecked"), "misuse or unchecked beside the leak")
    expect(clean.status == 0, f"status {clean.status} and {clean.leaked} B without the leak")
    return leaking.leaked


def runtime_case(check, build, case):
    program = compiled("runtime_memory", build)
    expect(check.plain(program, case, "clean").status == 0, "it fails without gpuleak")
    leaked = planted(check, program, case)
    if build != "static" or not shutil.which("compute-sanitizer"):
        return f"{leaked} B"
    output = check.plain("compute-sanitizer", "--leak-check", "full", program, case, "leak").stdout
    theirs = sum(
        int(size.replace(",", "")) for size in re.findall(r"Leaked ([\d,]+) bytes", output)
    )
    expect("ERROR SUMMARY" in output, "compute-sanitizer did not finish")
    expect(theirs in (0, leaked), f"{leaked} B, but compute-sanitizer says {theirs}")
    return f"{leaked} B; compute-sanitizer {'agrees' if theirs else 'sees none'}"


def library_case(check, case):
    """The sizes are the library's, so it is the verdicts that are checked."""
    program = compiled("runtime_libraries", "shared")
    if case not in check.plain(program).stdout.split():
        raise Skipped("its header is not installed")
    expect(check.plain(program, case, "clean").status == 0, "it fails without gpuleak")
    clean, leaking = (check.launched(program, case, mode) for mode in ("clean", "leak"))
    expect(clean.status == 0, f"status {clean.status} and {clean.leaked} B without the leak")
    repeated = [each for each in leaking.findings("leak", "handle") if each["count"] >= 10]
    expect(repeated or "one_" in case, "a handle for each step leaves no finding")
    expect(leaking.status == 0 or "one_" not in case, "one handle for the whole run fails")
    return (
        f"{leaking.leaked} B leaked, {leaking.report['summary']['suppressed_bytes']} B suppressed"
    )


def driver_case(check, program, case):
    if program.name.startswith("opencl"):
        icds = [
            path
            for path in Path("/etc/OpenCL/vendors").glob("*.icd")
            if "nvidia" in path.read_text().lower()
        ]
        if not icds:
            raise Skipped("NVIDIA's OpenCL ICD is not installed")
        check.plain = functools.partial(check.plain, OCL_ICD_VENDORS=icds[0])
        if check.plain(program, case, "clean").status != 0:
            raise Skipped("the device does not support it")
    return f"{planted(check, program, case)} B"


def checks(lister):
    for case in cases_in("runtime_memory"):
        for build in BUILDS:
            yield f"runtime {case}, {build}", runtime_case, build, case
    for case in cases_in("runtime_libraries"):
        yield f"runtime {case}", library_case, case
    for program in sorted((BUNDLE / "cases").iterdir()):
        for case in lister.plain(program).stdout.split() or ["does_not_start"]:
            yield f"{program.name} {case}", driver_case, program, case
