"""What the checks of scripts/gpu-check share. They need only Python's standard library."""

import contextlib
import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BUNDLE = Path(__file__).resolve().parents[2]
CLIENTS = BUNDLE / "tests/gpu/clients"
GPULEAK = BUNDLE / "bin/gpuleak"
DEADLINE = time.monotonic() + 460
LONGEST_COMMAND = 150

_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)


class Skipped(Exception):
    """Something optional is not on this machine."""


def expect(condition, message):
    if not condition:
        raise AssertionError(message)


def need_program(name):
    if not shutil.which(name):
        raise Skipped(f"there is no {name}")


def need_module(name):
    if not importlib.util.find_spec(name):
        raise Skipped(f"{name} is not installed")


def line_of(path, mark):
    return next(n for n, line in enumerate(Path(path).read_text().splitlines(), 1) if mark in line)


@dataclass
class Result:
    status: int
    stdout: str
    report: dict = None

    @property
    def leaked(self):
        return self.report["summary"]["leaked_bytes"]

    def findings(self, *kinds):
        return [finding for finding in self.report["findings"] if finding["kind"] in kinds]


class Check:
    """Runs commands for one check, and keeps their output and reports in a folder of its own."""

    def __init__(self, title):
        self.folder = SCRATCH / "reports" / re.sub(r"\W+", "-", title).strip("-")
        self.folder.mkdir(parents=True)
        self.runs = 0

    def plain(self, *command, **variables):
        self.runs += 1
        seconds = min(LONGEST_COMMAND, DEADLINE - time.monotonic())
        expect(seconds > 0, "the suite ran out of time")
        paths = {
            "LD_LIBRARY_PATH": [
                BUNDLE / "lib",
                os.environ.get("LD_LIBRARY_PATH"),
                BUNDLE / "lib/opencl",
            ],
            "PYTHONPATH": [
                variables.pop("PYTHONPATH", None),
                CLIENTS,
                os.environ.get("PYTHONPATH"),
            ],
        }
        variables.update(
            {name: ":".join(map(str, filter(None, parts))) for name, parts in paths.items()}
        )
        output = self.folder / f"{self.runs}.out"
        with open(self.folder / f"{self.runs}.log", "w") as log, open(output, "w") as out:
            print(*command, file=log, flush=True)
            process = subprocess.Popen(
                list(map(str, command)),
                env={**os.environ, **{name: str(value) for name, value in variables.items()}},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=log,
                cwd=SCRATCH,
                start_new_session=True,
            )
            try:
                process.wait(seconds)
            except subprocess.TimeoutExpired:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise
        return Result(process.returncode, output.read_text(errors="replace"))

    def _reported(self, *command, **variables):
        path = self.folder / f"{self.runs + 1}.json"
        result = self.plain(*command, GPULEAK_JSON=path, **variables)
        expect(path.exists(), f"no report; the status was {result.status}")
        result.report = json.loads(path.read_text())
        return result

    def bare(self, *command, **variables):
        return self._reported(*command, LD_PRELOAD="libgpuleak.so", **variables)

    def launched(self, *command, **variables):
        return self._reported(GPULEAK, "run", "--", *command, **variables)
