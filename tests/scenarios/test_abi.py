"""gpuleak declares the ABIs itself; these compare that with the vendors' headers."""

import re
import subprocess

import pytest
from driver.entry_points import read
from harness import CUDA, ROOT

HOOKS = ROOT / "hooks"
CUDA_HEADERS = "#define __CUDA_API_VERSION_INTERNAL\n#include <cuda.h>\n#include <cudaTypedefs.h>\n"
OPENCL_HEADERS = "#define CL_TARGET_OPENCL_VERSION 300\n#include <CL/opencl.h>\n"


def compile_and_run(text):
    includes = ["-isystem", CUDA / "include", "-I", HOOKS]
    command = ["gcc", "-w", *includes, "-x", "c", "-", "-o", "check"]
    subprocess.run(command, input="#include <stdio.h>\n" + text, text=True, check=True)
    return subprocess.run(["./check"], capture_output=True, text=True, check=True).stdout


def test_cuda_signatures_and_versions():
    rows = compile_and_run(f"""{CUDA_HEADERS}
        int main(void) {{
        #define CUDA(name, suffix, since, wrapper, ...) \\
            printf("%s %d %d\\n", #name #suffix, since, \\
                   __builtin_types_compatible_p(__typeof__(name##suffix), CUresult(__VA_ARGS__)));
        #include "cuda/cuda.def"
        }}""").splitlines()
    official = {f"{symbol} {since} 1" for _, since, _, symbol in read(CUDA / "include")}
    assert rows
    assert set(rows) <= official


def test_the_known_cuda_version_is_the_one_checked():
    ours = compile_and_run(
        '#include "cuda/abi.h"\nint main() { printf("%d", CUDA_KNOWN_VERSION); }'
    )
    assert ours == compile_and_run(CUDA_HEADERS + 'int main() { printf("%d", CUDA_VERSION); }')


def test_opencl_signatures():
    rows = compile_and_run(f"""{OPENCL_HEADERS}
        int main(void) {{
        #define OPENCL(name, wrapper, result, ...) \\
            printf("%s %d\\n", #name, \\
                   __builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)));
        #include "opencl/opencl.def"
        }}""").splitlines()
    assert rows
    assert [row for row in rows if not row.endswith(" 1")] == []


@pytest.mark.parametrize(("api", "headers"), [("cuda", CUDA_HEADERS), ("opencl", OPENCL_HEADERS)])
def test_constants_and_sizes(api, headers):
    text = (HOOKS / api / "abi.h").read_text()
    constants = set(re.findall(r"\b(C[UL]\w+) =", text)) - {"CUDA_KNOWN_VERSION"}
    complete = [
        line for line in text.splitlines() if re.match(r"typedef (?!struct \w+ \w)|}", line)
    ]
    types = re.findall(r"\b((?:CU|cu|cl_)\w+)[,;]", "\n".join(complete))
    values = [*sorted(constants), *[f"sizeof({name})" for name in types]]
    body = "".join(f'printf("{value} %lld\\n", (long long){value});' for value in values)
    assert constants
    assert types
    ours = compile_and_run(f'#include "{api}/abi.h"\nint main(void) {{ {body} }}')
    assert ours == compile_and_run(f"{headers}int main(void) {{ {body} }}")
