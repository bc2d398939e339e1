import signal

import pytest
from harness import WITH_CUDA, build


@pytest.fixture
def ending():
    return build("ending.c", *WITH_CUDA)


@pytest.fixture(autouse=True)
def private_folders(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in a folder of its own, and must leave nothing in TMPDIR."""
    temporary = tmp_path_factory.mktemp("tmp")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(temporary))
    yield
    assert not list(temporary.glob("gpuleak*"))


def too_slow(number, frame):
    raise TimeoutError("the test hangs")


@pytest.fixture(autouse=True)
def known_signals():
    """A background job or nohup ignores some signals, and the programs would inherit that."""
    for number in (signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    signal.signal(signal.SIGALRM, too_slow)
    signal.alarm(600)
    yield
    signal.alarm(0)


def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
