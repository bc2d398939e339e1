"""The look at Python's objects as a script ends must not change the program."""

from pathlib import Path

import pytest
from harness import PROGRAMS, PYTHON, PYTHONS, each_python, launched, plain

WITH_GIL = [python for name, python in PYTHONS.items() if not name.endswith("t")]
START = """from blocks import *
import os, sys, threading, time
block = Block(); rows = [[n] for n in range(300000)]
"""


def assert_same(text, python=PYTHON):
    Path("script.py").write_text(START + text)
    alone, result = (way(python, "script.py", PYTHONPATH=PROGRAMS) for way in (plain, launched))
    assert (result.status, result.stdout) == (alone.status, alone.stdout), result.stderr
    assert len(result.stderr.splitlines()) == 1 or result.findings("live"), result.stderr


@each_python
@pytest.mark.parametrize("status", [0, 3])
def test_os_exit_stops_the_other_threads_at_once(python, status):
    text = f"""threading.Thread(target=os._exit, args=[{status}]).start()
time.sleep(0.3); print("ran on", flush=True); time.sleep(60)"""
    assert_same(text, python)


@pytest.mark.parametrize("python", WITH_GIL)
def test_a_daemon_thread_finds_its_objects_as_it_left_them(python):
    text = """def build():
    while True: tuple(time.sleep(0) for _ in range(500))
threading.Thread(target=build, daemon=True).start(); time.sleep(0.05)"""
    assert_same(text, python)


def test_a_profiler_sees_nothing_of_it():
    text = """def hook(frame, event, argument):
    if frame.f_code.co_filename == "<gpuleak>": print(event)
sys.setprofile(hook)"""
    assert_same(text)


@each_python
def test_it_needs_no_import(python):
    assert_same("sys.path.clear(); sys.meta_path.clear(); start_daemon(globals())", python)


def test_it_runs_none_of_the_users_code():
    text = """class Meta(type):
    def __hash__(cls): print("hash"); return 1
    def __getattribute__(cls, name): print(name); return super().__getattribute__(name)
class Spy(Block, metaclass=Meta):
    def __getattr__(self, name): print(name)
    def __eq__(self, other): print("eq")
    def __len__(self): print("len"); return 0
    __dict__ = property(lambda self: print("dict"))
spy = Spy(5); start_daemon(globals())"""
    assert_same(text)
