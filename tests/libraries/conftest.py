"""Tests of libraries that take gigabytes. scripts/test-libraries installs them and runs these."""

import pytest
from harness import LIBRARIES_PYTHON, ROOT
from runtime import standin_runtime


@pytest.fixture(autouse=True)
def installed():
    if not LIBRARIES_PYTHON.exists():
        pytest.skip("the libraries are not installed; run scripts/test-libraries")


@pytest.fixture
def runtime():
    """The variables for a program that calls the CUDA runtime."""
    return standin_runtime.variables(LIBRARIES_PYTHON, ROOT / "build/runtime")
