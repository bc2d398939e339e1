"""What each case of pool_cases.py must give, with a pool that gpuleak sees into or with none."""

from harness import line_of

SIZE = 1 << 16


def is_at(finding, mark):
    lines = [each["line"] for each in finding["stack"] if "pool_cases" in (each["file"] or "")]
    return lines[0] == line_of("pool_cases.py", mark)


def shown_kinds(result):
    findings = [each for each in result.report["findings"] if "bound" not in each]
    return {finding["kind"] for finding in findings} - {"handle", "kept"}


def clean(result):
    assert (result.status, shown_kinds(result)) == (0, set()), result.stderr
    assert result.report["summary"]["allocations"] > 0


def leak(result):
    assert (result.status, result.leaked) == (23, SIZE), result.stderr
    assert is_at(result.only("leak"), "the leak")


def grow(result):
    assert (result.status, shown_kinds(result)) == (23, {"growth"}), result.stderr
    assert is_at(result.only("growth"), "the growth")
    assert result.report["summary"]["growth_bytes"] == 100 * SIZE


def cycle(result):
    finding = result.only("gc")
    assert is_at(finding, "the garbage")
    assert (result.status, finding["bytes"], finding["waited_bytes"]) == (23, 40 * SIZE, 30 * SIZE)


def daemon_and_leak(result):
    assert (result.status, result.leaked) == (23, 2 * SIZE), result.stderr
    assert result.report["summary"]["kept_bytes"] >= 5 * SIZE


CHECKS = {check.__name__: check for check in (clean, leak, grow, cycle, daemon_and_leak)}
