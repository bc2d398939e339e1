"""Runs the Check suites, so that one command and one count cover all tests."""

import re

import pytest
from harness import BUILD, ROOT, plain

GROUPS = re.findall(r"X\((\w+)\)", (ROOT / "tests/unit/suites.h").read_text().split("DECLARE")[0])


@pytest.mark.parametrize("group", GROUPS)
def test_unit(group):
    result = plain(BUILD / "tests/unit/unit", CK_RUN_CASE=group)
    assert result.status == 0, result.stdout
