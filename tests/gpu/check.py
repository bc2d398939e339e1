"""Usage: check.py GPU RESULTS PATTERN. Runs the checks whose titles match."""

import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cost
import frameworks
import truth
from suite import SCRATCH, Check, Skipped


def attempt(row):
    title, function, *arguments = row
    try:
        outcome, detail = "ok", function(Check(title), *arguments) or ""
    except Skipped as reason:
        outcome, detail = "skip", reason
    except Exception as error:
        outcome, detail = "FAIL", str(error) if isinstance(error, AssertionError) else repr(error)
    detail = " ".join(str(detail).split())[:300]
    print(f"{outcome:5}{title}{': ' if detail else ''}{detail}\n", end="")
    return outcome, title, detail


def main(gpu, results, pattern):
    def chosen(rows):
        return [row for row in rows if re.search(pattern, row[0])]

    print(f"gpu-check: {gpu}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        rows = list(
            pool.map(attempt, chosen([*frameworks.checks(), *truth.checks(Check("cases"))]))
        )
    rows += map(attempt, chosen(cost.checks()))  # with the GPU to themselves

    results = Path(results)
    results.mkdir(parents=True, exist_ok=True)
    shutil.make_archive(str(results.resolve() / "reports"), "xztar", SCRATCH, "reports")
    counts = [sum(row[0] == outcome for row in rows) for outcome in ("ok", "FAIL", "skip")]
    total = "{} passed, {} failed, {} skipped".format(*counts)
    table = [
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in sorted(rows)
    ]
    heading = [f"# {gpu}", "", total, "", "| Result | Check | Detail |", "|---|---|---|"]
    (results / "summary.md").write_text("\n".join([*heading, *table, ""]))
    print(f"The summary and every report are in {results}\n{total}")
    return 0 if counts[0] and not counts[1] else 1


sys.exit(main(*sys.argv[1:]))
