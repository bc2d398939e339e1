"""gpuleak top and the progress line, in tmux; and gpuleak doctor."""

import os
import shlex
import shutil
import subprocess
import time

import pytest
from harness import BUILD, GPULEAK, LIBRARY, PROGRAMS, PYTHON, ROOT, environment, plain, start

GROWER = """
import select, sys
from driver import allocate, use_gpu
use_gpu()
def allocate_model(): allocate(50 << 20)
def allocate_step(): allocate(1000)
allocate_step.__code__ = allocate_step.__code__.replace(co_filename="\\x1b[2Jstep.py")
allocate_model()
print(flush=True)
while not select.select([sys.stdin], [], [], 0.01)[0]: allocate_step()
"""


class Terminal:
    def __call__(self, *words):
        command = ["tmux", "-S", "tmux.socket", "-f", os.devnull, *words]
        return subprocess.run(
            command, env=environment(), capture_output=True, text=True, check=True
        ).stdout

    def run(self, *command):
        line = shlex.join(map(str, command))
        self("new-session", "-d", "-x", "100", "-y", "20", f"{line}; echo status $?; stty -a; cat")

    def await_text(self, text):
        deadline = time.monotonic() + 60
        while text not in (screen := self("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.05)
        return screen


@pytest.fixture
def terminal():
    yield Terminal()
    Terminal()("kill-server")


@pytest.fixture
def grower():
    os.makedirs("site-packages")
    shutil.copy(PROGRAMS / "driver.py", "site-packages")
    process = start(PYTHON, "-c", GROWER, LD_PRELOAD=LIBRARY, PYTHONPATH="site-packages")
    yield process
    process.communicate("\n")


def test_top(terminal, grower):
    terminal.run(GPULEAK, "top", grower.pid)
    largest, growing = terminal.await_text("KiB/s").split("FASTEST GROWING")
    assert (
        largest.index("50.0 MiB") < largest.index("allocate_model") < largest.index("allocate_step")
    )
    assert "\\x1b[2Jstep.py" in growing
    assert "allocate_model" not in growing
    terminal("send-keys", "q")
    screen = terminal.await_text(" icanon ")
    assert "status 0" in screen
    assert "LARGEST" not in screen


def test_top_ends_with_its_process(terminal, grower):
    terminal.run(GPULEAK, "top", grower.pid)
    terminal.await_text("LARGEST")
    grower.stdin.write("\n")
    grower.stdin.flush()
    assert "has ended" in terminal.await_text("status 0")


def test_top_into_a_pipe_prints_once(grower):
    result = plain(GPULEAK, "top", grower.pid)
    assert (result.status, result.stdout.count("LARGEST"), "\x1b" in result.stdout) == (0, 1, False)
    assert [plain(GPULEAK, "top", word).status for word in (os.getpid(), "x")] == [2, 2]


def test_a_slow_report_shows_progress_and_erases_it(terminal):
    os.mkfifo("slow.json")
    with open(os.open("slow.json", os.O_RDWR), "w") as pipe:
        terminal.run(GPULEAK, "report", "--fail-on=none", "slow.json")
        terminal.await_text("gpuleak: reading")
        pipe.write((ROOT / "tests/stored/schema-1.json").read_text())
    terminal.await_text("status 0")
    assert "reading" not in terminal("capture-pane", "-p", "-S", "-")


def test_doctor():
    result = plain(GPULEAK, "doctor", GPULEAK_FAIL_ON="none", GPULEAK_HTML="none/none")
    assert (result.status, result.stdout.count(": caught the planted leak")) == (0, 2)
    result = plain(
        GPULEAK, "doctor", LD_LIBRARY_PATH="", CUDA_VISIBLE_DEVICES="", OCL_ICD_VENDORS=os.getcwd()
    )
    assert (result.status, result.stdout.count("not present")) == (2, 2)
    result = plain(GPULEAK, "doctor", TMPDIR="/proc/none")
    assert (result.status, result.stdout.count("MISSED")) == (1, 2)


def test_preload_path():
    assert plain(GPULEAK, "--preload-path").stdout == f"{(BUILD / 'lib/libgpuleak.so').resolve()}\n"
