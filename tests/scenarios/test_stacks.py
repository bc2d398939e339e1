"""Stacks are exact, and name the right lines."""

import json
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import (
    COMPILER,
    PROGRAMS,
    PYTHON,
    ROOT,
    SHARED,
    UNKNOWN_PYTHON,
    WITH_CUDA,
    bare,
    build,
    each_python,
    functions,
    line_of,
    places,
    python_frames,
    report,
)


@each_python
def test_a_mesh_that_forgets_its_header(python):
    command = python, PROGRAMS / "mesh.py", build("geometry.c", *SHARED)
    result = bare(*command)
    (finding,) = result.report["findings"]
    assert (result.status, finding["bytes"], finding["count"]) == (23, 88000, 1000)
    assert places(finding["stack"])[:2] == [
        ("bvh_create", "geometry.c", line_of("geometry.c", "the header")),
        ("mesh_create", "geometry.c", line_of("geometry.c", "the tree")),
    ]
    assert [place[1:] for place in places(python_frames(finding["stack"]))] == [
        ("mesh.py", line_of("mesh.py", "mesh_create()")),
        ("mesh.py", line_of("mesh.py", "= Mesh()")),
    ]
    assert (
        "88,000 B = 1,000 × 88 B of CUDA device memory (cuMemAllocAsync, device 0)" in result.stderr
    )
    assert len(result.stderr.splitlines()) <= 14
    fixed = bare(*command, "fixed")
    assert (fixed.status, len(fixed.stderr.splitlines())) == (0, 1)


@each_python
def test_python_frames_match_the_interpreters(python):
    result = bare(python, PROGRAMS / "python_stacks.py")
    expected, found = Counter(), Counter()
    for size, stack in json.loads(result.stdout).items():
        expected[tuple(map(tuple, stack))] += int(size)
    for leak in result.findings("leak"):
        frames = python_frames(leak["stack"])
        found[tuple((f["function"], f["file"], f["line"]) for f in frames)] += leak["bytes"]
    assert found == expected


@each_python
def test_python_and_native_frames_are_in_call_order(python):
    result = bare(python, PROGRAMS / "call_order.py", build("call_back.c", *SHARED))
    order = ["allocate", "inner", "call_back", "outer", "<module>", "_start"]
    names = functions(result.only("leak")["stack"])
    assert [name for name in names if name in order] in (order, order[:-1])
    assert names.index("<module>") < names.index("PyEval_EvalCode")


@pytest.mark.parametrize("real", [False, True] if UNKNOWN_PYTHON else [False])
def test_an_unknown_python_gets_native_stacks_and_a_note(real):
    library = build("geometry.c", *SHARED)
    if real:
        result = bare(UNKNOWN_PYTHON, PROGRAMS / "mesh.py", library)
    else:
        future = build("future_python.c", *SHARED)
        plug_in = build("route.c", "-DROUTE_HANDLE", *SHARED)
        result = bare(build("host.c"), "now", future, "now", plug_in)
    stack = result.only("leak")["stack"]
    assert stack[0]["function"] in ("bvh_create", "work")
    assert not python_frames(stack)
    assert "native frames only" in result.stderr


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fno-omit-frame-pointer"])
@pytest.mark.parametrize("compiler", [COMPILER, "clang"])
def test_awkward_frames_match_glibcs_unwinder(compiler, flags):
    program = build(
        "native_stacks.c", "-fPIE", "-pie", *flags.split(), *WITH_CUDA, compiler=compiler
    )
    result = bare(program, len(compiler + flags))
    expected = {}
    for line in result.stdout.splitlines():
        size, *addresses = map(int, line.split())
        expected[tuple(addresses)] = expected.get(tuple(addresses), 0) + size
    found = {}
    for leak in result.findings("leak"):
        own = [f for f in leak["stack"] if f["module"] == str(program) and not f.get("inlined")]
        found[tuple(int(frame["address"], 16) for frame in own[1:])] = leak["bytes"]
    assert found == expected


@pytest.mark.parametrize(
    "flags", ["-O0", "-O2", "-O2 -gdwarf-4", "-O2 -no-pie", "-O2 -gsplit-dwarf"]
)
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_inlined_and_demangled_names(compiler, flags):
    result = bare(build("shapes.cpp", *flags.split(), *WITH_CUDA, compiler=compiler))
    assert places(result.only("leak")["stack"])[:3] == [
        ("shapes::Buffer<float>::Buffer(int)", "shapes.cpp", line_of("shapes.cpp", "innermost")),
        ("shapes::Grid::refine(int)", "shapes.cpp", line_of("shapes.cpp", "in refine")),
        ("main", "shapes.cpp", line_of("shapes.cpp", "in main")),
    ]


def test_names_without_debug_information():
    result = bare(build("shapes.cpp", "-g0", *WITH_CUDA, compiler="g++"))
    assert places(result.only("leak")["stack"])[0] == ("shapes::Grid::refine(int)", "", None)


def test_a_stack_too_deep_to_record_is_one_site():
    script = "import sys, driver; sys.setrecursionlimit(9999); driver.use_gpu()\n"
    script += "def down(n): return list(map(down, [n - 1])) if n else driver.allocate(8)\n"
    leak = bare(
        PYTHON, "-c", script + "for n in range(2100, 2110): down(n)", PYTHONPATH=PROGRAMS
    ).only("leak")
    assert (leak["count"], leak["truncated"]) == (10, True)


def test_another_library_at_the_same_address():
    first, second = (
        build("reloaded.c", f"-DFUNCTION={name}", f"-DSIZE={size}", *SHARED, *WITH_CUDA)
        for name, size in [("first", 1000), ("other", 3000)]
    )
    result = bare(build("host.c"), *["now,close", first, "now,close", second] * 2)
    found = [(leak["bytes"], functions(leak["stack"])[1:4]) for leak in result.findings("leak")]
    assert found == [(6000, ["other", "main", "main"]), (2000, ["first", "main", "main"])]


def test_a_library_opened_by_a_relative_path():
    shutil.copy(build("geometry.c", *SHARED), "libgeometry.so")
    script = (
        "import ctypes, os; g = ctypes.CDLL('./libgeometry.so'); os.chdir('/');"
        "g.geometry_start(); g.mesh_create()"
    )
    assert bare(PYTHON, "-c", script).findings("leak")[0]["stack"][0]["function"] == "mesh_create"


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_binary_that_changed_gives_no_names(build_id):
    flags = f"-Wl,--build-id={build_id}", *WITH_CUDA
    shutil.copy(build("route.c", "-DROUTE_LINKED", *flags), "program")
    assert "work" in bare("./program", GPULEAK_RECORD_DIR="kept").stderr
    shutil.copy(build("ending.c", *flags), "program")
    result = report("kept")
    assert result.only("leak")["stack"][0]["function"] is None
    assert "has changed" in result.stderr


def test_an_id_survives_rebuilds_and_moved_lines():
    ids = set()
    for folder, padding, level in [("a", 0, "-O2"), ("b", 9, "-O0")]:
        Path(folder).mkdir()
        for name in ("geometry.c", "mesh.py", "client.h"):
            Path(folder, name).write_text("\n" * padding + (PROGRAMS / name).read_text())
        library = build(Path(folder, "geometry.c").resolve(), level, *SHARED)
        ids.add(bare(PYTHON, f"{folder}/mesh.py", library).only("leak")["id"])
    assert len(ids) == 1


def test_the_preload_brings_no_library_along():
    dynamic = subprocess.check_output(
        ["readelf", "-d", ROOT / "build/lib/libgpuleak.so"], text=True
    )
    needed = {line.split("[")[1].split(".")[0] for line in dynamic.splitlines() if "NEEDED" in line}
    assert {name for name in needed if not name.startswith("ld-")} <= {
        "libc",
        "libdl",
        "libpthread",
    }
