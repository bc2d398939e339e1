"""The labelled set in growth.c, and what growth means for the verdict."""

import re

import pytest
from harness import PROGRAMS, PYTHON, WITH_CUDA, bare, build, launched, report

CASES = re.findall(r"CASE\((\w+)\)", (PROGRAMS / "growth.c").read_text())
LENGTHS = (200, 1500, 11000)


@pytest.fixture
def growth():
    return build("growth.c", *WITH_CUDA)


@pytest.mark.parametrize("case", CASES)
def test_labelled_set(growth, case):
    expected = ["growth"] if case.startswith("grows") else []
    for steps in LENGTHS:
        findings = bare(growth, case, steps).report["findings"]
        assert [finding["kind"] for finding in findings] == expected, steps


def test_amount_rate_and_gate(growth):
    result = launched(growth, "grows_list", 200)
    finding = result.only("growth")
    assert (result.status, finding["bytes"], finding["rate"]["per_call"]) == (0, 200 * 1024, 1024)
    assert finding["rate"]["per_second"] > 0
    assert "by 1.0 KiB a call" in result.stderr
    assert launched(growth, "grows_list", 200, flags=["--fail-on", "growth"]).status == 23
    assert bare(growth, "grows_events", 200).only("growth")["count"] == 200


def test_a_process_that_was_cut_short_leaks_what_grew(growth, tmp_path):
    steady = launched(growth, "steady_model", 200, "cut")
    assert (steady.status, steady.only("live")["count"]) == (0, 200)
    result = launched(growth, "grows_after_loading", 200, "cut")
    assert (result.status, result.leaked, result.only("live")["count"]) == (23, 200 * 88, 300)
    assert not result.findings("growth")

    saved = (tmp_path / "report.json").rename("saved.json")
    assert report(saved, "--fail-on", "growth").status == 23
    assert report(saved, "--max-leak", "1G").status == 0


def test_the_record_does_not_grow_with_the_run(growth, tmp_path):
    def used_after(steps):
        launched(growth, "steady_queue", steps, flags=["--record-dir", steps])
        (record,) = (tmp_path / str(steps)).iterdir()
        return int.from_bytes(record.read_bytes()[12:16], "little")

    assert used_after(100000) == used_after("001000")


@pytest.mark.parametrize(
    ("initializer", "task", "tasks", "status"),
    [("load", "work", 0, 0), ("int", "load_once", 3, 0), ("int", "leak", 100, 23)],
)
def test_workers_that_load_a_model_are_not_blamed(initializer, task, tasks, status):
    script = f"""import functools, multiprocessing
from driver import allocate, cuda, use_gpu
start = functools.cache(use_gpu)
load = functools.cache(lambda: [allocate(8) for _ in range(100) if not start()])
def work(_): start(); cuda.cuMemFree_v2(allocate(8))
def load_once(_): load(); work(_)
def leak(_): work(_); [allocate(8) for _ in range(5)]; work(_); work(_)
pool = multiprocessing.get_context("fork").Pool(1, {initializer})
pool.map({task}, range({tasks})); pool.close(); pool.join()"""
    assert launched(PYTHON, "-c", script, PYTHONPATH=PROGRAMS).status == status
