"""Each entry point that creates or releases something has a hook, or a reason for having none."""

import fnmatch
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, CUDA, CUDA_HEADERS, OPENCL_HEADERS, ROOT

VERBS = re.compile(
    "Alloc|Free|Create|Destroy|Retain|Release|Load|Unload|[Rr]egister|Import|Export|Open|Close"
    "|Clone|Instantiate|Reserve|MemMap|Unmap|Enqueue|Link[P]|CtxAttach|Detach|Reset$|Trim"
    "|(Begin|End).*apture|GraphLaunch|ExecUpdate|Upload"
)
# Any of these as an out-parameter, or as OpenCL's result, may be a new object.
CUDA_HANDLES = "deviceptr|context|greenCtx|module|library|array|mipmappedArray|stream|event|graph"
CUDA_HANDLES += "|graphExec|memoryPool|external[A-Z][a-z]+|texObject|surfObject|memGeneric[A-Za-z]+"
YIELDS_HANDLE = re.compile(
    rf"(?<!const )\bCU({CUDA_HANDLES}) ?\*|^cl_(mem|context|command_queue|program|kernel|event)\b"
)

INCLUDES = {"wheel": CUDA / "include"}
if shutil.which("nvcc"):
    INCLUDES["toolkit"] = Path(shutil.which("nvcc")).resolve().parent.parent / "include"


def declared(headers, include, prefix):
    """Maps each function that the headers declare to its result and parameters."""
    command = ["gcc", "-E", "-P", "-w", "-isystem", include, "-"]
    text = " ".join(subprocess.check_output(command, input=headers, text=True).split())
    pattern = rf"(\w+[ *]+)({prefix}[A-Z]\w+) ?(\([^;{{]*);"
    found = re.findall(pattern, re.sub(r"typedef [^;{]*;", "", text))
    return {name: result + parameters for result, name, parameters in found}


def reasons(api):
    lines = (ROOT / "hooks" / api / "unhooked.txt").read_text().splitlines()
    rows = [line.split(": ", 1) for line in lines if line and not line.startswith("#")]
    return {pattern: reason for patterns, reason in rows for pattern in patterns.split()}


def unaccounted(api, functions):
    exports = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "lib/libgpuleak.so"])
    hooked = {line.split()[-1] for line in exports.decode().splitlines()}
    hooked_calls = {symbol.split("_")[0] for symbol in hooked}
    missing = []
    for symbol, signature in functions.items():
        call = symbol.split("_")[0]
        suspect = VERBS.search(call) or YIELDS_HANDLE.search(signature)
        excused = any(fnmatch.fnmatchcase(call, pattern) for pattern in reasons(api))
        # Every version of a hooked call needs its hook, whatever the list says.
        if symbol not in hooked and (call in hooked_calls or (suspect and not excused)):
            missing.append(symbol)
    return missing


@pytest.mark.parametrize("include", INCLUDES.values(), ids=INCLUDES)
def test_cuda(include):
    functions = declared(CUDA_HEADERS, include, "cu")
    assert len(functions) > 500
    assert unaccounted("cuda", functions) == []


def test_opencl():
    functions = declared(OPENCL_HEADERS, "/usr/include", "cl")
    assert len(functions) > 150
    assert unaccounted("opencl", functions) == []


def test_the_check_notices_a_new_entry_point():
    new = {"cuThingCreate": "()", "cuMemAlloc_v9": "()", "cuBorrow": "(CUdeviceptr *out)"}
    assert unaccounted("cuda", {**new, "cuThingGetSize": "(size_t *size)"}) == list(new)
