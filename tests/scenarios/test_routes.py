"""Every way of reaching the driver is seen, and goes where it would have gone."""

import re

import pytest
from driver.entry_points import read
from harness import CUDA, LIBRARY, PROGRAMS, PYTHON, ROOT, SHARED, WITH_CUDA, bare, build, plain

NEEDS_CUDA = ("-Wl,--no-as-needed", *WITH_CUDA)
LINK_STYLES = {
    "lazy": ("-Wl,-z,lazy",),
    "relro": ("-Wl,-z,now,-z,relro",),
    "no-plt": ("-fno-plt",),
    "sysv-hash": ("-Wl,--hash-style=sysv",),
}


def assert_seen(result):
    assert (result.status, result.leaked) == (23, 100), result.stderr
    assert result.report["summary"]["allocations"] == 2


@pytest.mark.parametrize(
    "flags",
    [
        ("-DROUTE_LINKED", *WITH_CUDA),
        ("-DROUTE_LINKED", "-no-pie", "-fno-pie", *WITH_CUDA),
        ("-DROUTE_LINKED", "-pg", *WITH_CUDA),
        ("-DROUTE_TABLE", *WITH_CUDA),
        ("-DROUTE_TABLE", "-no-pie", "-fno-pie", *WITH_CUDA),
        ("-DROUTE_HANDLE",),
        ("-DROUTE_HANDLE", "-O0"),
        *[(f"-DROUTE_{route}", *NEEDS_CUDA) for route in ("DEFAULT", "NEXT", "PROGRAM")],
        *[(f"-DROUTE_{route}", "-DOPEN_GLOBAL") for route in ("DEFAULT", "NEXT", "PROGRAM")],
    ],
    ids=lambda flags: " ".join(flag for flag in flags if not flag.startswith("-L")),
)
def test_from_a_program(flags):
    assert_seen(bare(build("route.c", *flags)))


@pytest.mark.parametrize("when", ["-DLATE", "-DEARLY"])
@pytest.mark.parametrize("route", ["LINKED", "TABLE", "HANDLE", "DEFAULT", "NEXT"])
@pytest.mark.parametrize("mode", ["lazy", "now,global", "lazy,deep", "now,deep,close"])
def test_from_a_plug_in(mode, route, when):
    plug_in = build("route.c", f"-DROUTE_{route}", when, *SHARED, *NEEDS_CUDA)
    assert_seen(bare(build("host.c"), mode, plug_in))


@pytest.mark.parametrize("style", LINK_STYLES)
@pytest.mark.parametrize("route", ["LINKED", "HANDLE"])
def test_deepbind_however_it_is_linked(route, style):
    flags = f"-DROUTE_{route}", "-DEARLY", *LINK_STYLES[style], *SHARED, *WITH_CUDA
    assert_seen(bare(build("host.c"), "lazy,deep", build("route.c", *flags)))


@pytest.mark.parametrize("mode", ["lazy", "lazy,deep"])
@pytest.mark.parametrize(("host", "plug_in"), [("-pg", "-g"), ("-g", "-nostartfiles")])
def test_where_a_library_does_not_announce_itself(host, plug_in, mode):
    library = build("route.c", "-DROUTE_LINKED", plug_in, *SHARED, *WITH_CUDA)
    assert_seen(bare(build("host.c", host), mode, library))


@pytest.mark.parametrize("driver", [(), ("lazy", "libcuda.so.1")])
@pytest.mark.parametrize("mode", ["program", "lazy", "lazy,deep"])
def test_probes_fail_as_they_would_without_gpuleak(mode, driver):
    command = [build("host.c"), *driver, mode, build("no_driver.c", *SHARED)]
    if mode == "program":
        command = [build("no_driver.c")]
    expected, result = plain(*command), bare(*command)
    assert "undefined symbol: cuInit" in expected.stdout
    assert (result.status, result.stdout, result.stderr) == (0, expected.stdout, "")


@pytest.mark.parametrize("first", ["lazy", "lazy,global"])
@pytest.mark.parametrize("second", ["lazy", "now", "lazy,deep", "now,deep"])
def test_each_plug_in_keeps_its_own_loader(first, second):
    def plug_in(name):
        loader = build("fake_loader.c", f'-DNAME="{name}"', *SHARED, name=f"libOpenCL-{name}.so")
        return build("loader_client.c", *SHARED, str(loader))

    command = build("host.c"), first, plug_in("one"), second, plug_in("two")
    result = bare(*command)
    assert (result.stdout, result.leaked) == (plain(*command).stdout, 20)


@pytest.mark.parametrize("order", ["{layer}:{gpuleak}", "{gpuleak}:{layer}"])
def test_beside_another_interposer(order):
    preload = order.format(layer=build("layer.c", *SHARED), gpuleak=LIBRARY)
    result = bare(build("route.c", "-DROUTE_LINKED", *WITH_CUDA), LD_PRELOAD=preload)
    assert_seen(result)
    assert result.stdout == "layer 100\nlayer 7\n"


def hooked_symbols():
    rows = re.findall(r"^CUDA\w*\((\w+), (\w*),", (ROOT / "hooks/cuda/cuda.def").read_text(), re.M)
    return [name + suffix for name, suffix in rows]


def assert_resolves_like_the_driver(lookups):
    """The thunk for a look-up must be the one that dlsym gives for the driver's answer."""
    command = PYTHON, PROGRAMS / "resolve.py", *hooked_symbols()
    expected = plain(*command, stdin=lookups).stdout.splitlines()
    expected = [re.sub(r" (cu\w+) \1$", r" gpuleak \1", line) for line in expected]
    result = bare(*command, stdin=lookups)
    assert (result.status, result.stdout.splitlines()) == (0, expected)
    assert len(expected) == len(lookups.splitlines())
    return expected


def test_the_resolver_at_every_version_and_flag():
    rows = list(read(CUDA / "include"))
    names = {name for name, _, _, symbol in rows if symbol in hooked_symbols()}
    lookups = {
        f"{name},{version},{flags}\n"
        for name, since, _, _ in rows
        if name in names or name == "cuLaunchKernel"
        for version in (0, since - 1, since, since + 1, 13000, 13050, 99000)
        for flags in (0, 1, 2, 7)
    }
    answers = assert_resolves_like_the_driver("".join(sorted(lookups)) + ",0,0\ncuNothing,12000,0")
    assert {line.split()[-1] for line in answers if "gpuleak" in line} == set(hooked_symbols())


@pytest.mark.parametrize("runtime", ["libcudart.so.13", "libcudart_static.a"])
def test_the_real_runtimes_look_ups(runtime):
    """The runtime stops at the driver's private tables, but only after it has looked up all."""
    flags = str(CUDA / "lib" / runtime), f"-Wl,-rpath,{CUDA}/lib", "-lrt", "-lstdc++"
    result = bare(build("runtime_start.c", *flags), STANDIN_TRACE=1)
    lookups = result.stdout.splitlines()
    assert result.status == 0
    assert len(lookups) > 400
    assert all(line.endswith(",libgpuleak.so") for line in lookups)
    answers = assert_resolves_like_the_driver(result.stdout)
    assert "0 0 gpuleak cuMemAlloc_v2" in answers


def test_a_newer_abi_is_passed_through_and_unchecked():
    command = PYTHON, PROGRAMS / "resolve.py"
    same = bare(*command, stdin="cuMemAlloc,14000,0", STANDIN_VERSION=14000)
    assert (same.status, same.stdout) == (0, "0 0 gpuleak\n")
    script = (
        "from driver import *; f = ctypes.c_void_p();"
        "cuda.cuGetProcAddress(b'cuMemAllocPitch', ctypes.byref(f), 14000, 0);"
        "print(ctypes.CFUNCTYPE(ctypes.c_int)(f.value)())"
    )
    changed = bare(PYTHON, "-c", script, STANDIN_VERSION=14000, PYTHONPATH=PROGRAMS)
    assert (changed.status, changed.stdout) == (23, "801\n")
    assert "cuMemAllocPitch" in changed.only("unchecked")["message"]


def test_the_32_bit_abi():
    script = (
        "from driver import *; use_gpu(); p = (ctypes.c_uint * 2)(0, 0xdead); n = ctypes.c_uint();"
        "assert not cuda.cuMemAlloc(p, 5) and not cuda.cuMemFree(p[0]);"
        "assert not cuda.cuMemAllocPitch(p, ctypes.byref(n), 100, 2, 4) and p[1] == 0xdead"
    )
    result = bare(PYTHON, "-c", script, PYTHONPATH=PROGRAMS)
    assert (result.status, result.leaked) == (23, 1024)


@pytest.mark.parametrize("route", ["-DLINKED", "-DLOOKED_UP"])
def test_a_newer_symbol_is_unchecked(route):
    future = build("future_driver.c", *SHARED)
    program = build("future_client.c", route, "-Wl,--no-as-needed", str(future), *WITH_CUDA)
    result = bare(program, "uses the GPU")
    assert (result.status, result.stdout) == (23, "42\n")
    assert "cuMemAlloc_v9" in result.only("unchecked")["message"]
    assert bare(program).status == 0
