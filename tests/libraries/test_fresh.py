"""Twenty programs written once the method was settled. docs/verdict.md has their score."""

import os

import pytest
from harness import LIBRARIES_PYTHON, ROOT, launched

PROGRAMS = sorted((ROOT / "tests/fresh").glob("*.py"))
# Its optimizer keeps the state of one more layer each epoch, up to the last.
FALSE_ALARMS = {"ok_transformers_gradual_unfreeze"}


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.stem)
def test_the_published_score_holds(program, runtime):
    result = launched(LIBRARIES_PYTHON, program, HOME=os.getcwd(), **runtime)
    fails = program.stem.startswith("bad") or program.stem in FALSE_ALARMS
    assert result.status == (23 if fails else 0), result.stderr
