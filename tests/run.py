"""Usage: run.py SUITE... [-k TEXT]   Runs tests, and ends with the totals.

The suites are unit, e2e, gpu and slurm. The tests of faults in e2e use the binary that has ASan and UBSan,
and `checked` is all of e2e with that one.
"""

import argparse
import collections
import concurrent.futures
import os
import pathlib
import re
import subprocess
import sys
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests import support  # noqa: E402

PLAIN = support.GRIDSMITH
SLOWEST = re.compile(r"test_(install|toolkits|docs|mutation|batching)\.")
FAULTS = re.compile(r"tests\.e2e\.test_(cards|compatibility|faults|interruptions|machine)\.")


def run_program(source):
    """A cmocka program counts as each of its tests."""
    done = subprocess.run(
        [ROOT / "out/checked/tests/unit" / source.stem], capture_output=True, errors="replace", cwd=ROOT
    )
    passed = len(re.findall(r"^\[ +OK \]", done.stdout, re.M))
    failed = max(len(re.findall(r"^\[ RUN +\]", done.stdout, re.M)) - passed, done.returncode != 0)
    return (
        f"unit/{source.stem}",
        collections.Counter(passed=passed, failed=failed),
        done.stdout + done.stderr if failed else "",
    )


def run_test(name, checked=False):
    support.GRIDSMITH = str(ROOT / "out/checked/gridsmith") if checked else PLAIN
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromName(name).run(result)
    problems = result.failures + result.errors
    outcome = "failed" if problems else "skipped" if result.skipped else "passed"
    return (
        name + " (checked)" * checked,
        collections.Counter([outcome]),
        "".join(f"{test}\n{text}" for test, text in problems),
    )


def names_in(suite):
    for item in suite:
        yield from names_in(item) if isinstance(item, unittest.TestSuite) else [item.id()]


def tasks_of(suite):
    if suite == "unit":
        return [(run_program, source) for source in sorted((ROOT / "tests/unit").glob("*.c"))]
    if suite == "checked":
        return [(run, name, True) for run, name, _ in tasks_of("e2e")]
    modules = [f"tests.{suite}.{path.stem}" for path in sorted((ROOT / "tests" / suite).glob("test_*.py"))]
    names = names_in(unittest.defaultTestLoader.loadTestsFromNames(modules))
    return [(run_test, name, bool(FAULTS.match(name)) and "GRIDSMITH" not in os.environ) for name in names]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("-k", default="", help="only the tests whose names match this pattern")
    parser.add_argument("-j", type=int, help="tests at once (default: the cores, but 1 with a GPU)")
    parser.add_argument("--need-gpu", action="store_true", help="fail if there is no GPU")
    options = parser.parse_args()
    if options.need_gpu and not support.gpu_name():
        return "These tests need a GPU, and there is none here; `make test` runs the others."
    totals = collections.Counter()
    tasks = [task for suite in options.suites for task in tasks_of(suite) if re.search(options.k, str(task[1]))]
    tasks.sort(key=lambda task: not SLOWEST.search(str(task[1])))
    workers = options.j or (1 if "gpu" in options.suites and support.gpu_name() else len(os.sched_getaffinity(0)))
    with concurrent.futures.ProcessPoolExecutor(workers) as pool:
        for future in concurrent.futures.as_completed([pool.submit(*task) for task in tasks]):
            name, counts, report = future.result()
            totals += counts
            outcome = "FAILED" if counts["failed"] else "skipped" if counts["skipped"] else "ok"
            print(f"{outcome} {name}\n{report}".rstrip(), flush=True)
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return totals["failed"] > 0 or not totals


if __name__ == "__main__":
    sys.exit(main())
