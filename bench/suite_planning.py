"""Times `assay test --dry-run` on a large suite drawn from a workload, beside the ctest listing that it includes.

The workload is a CSV file with the columns run_type and seconds. To time assay's own share, a script that prints the
saved listing stands in for ctest. Peak memory is that of the largest process.
"""

import argparse
import csv
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def write_suite(folder: Path, rows: list[dict[str, str]], count: int, tangled: bool) -> None:
    choose = random.Random(0)
    with (folder / "CTestTestfile.cmake").open("w") as file:
        for i, row in enumerate(choose.choices(rows, k=count)):
            labels, more = f"RUN_TYPE={row['run_type']}", ""
            if tangled:
                labels += f";GPU_MEMORY={choose.randrange(500, 60_000)}M"
                more = f"RESOURCE_LOCK l{choose.randrange(500)} DEPENDS t{choose.randrange(i) if i % 3 else 'none'}"
            file.write(f"add_test(t{i} /bin/sleep {row['seconds']})\n")
            file.write(f'set_tests_properties(t{i} PROPERTIES LABELS "{labels}" COST {row["seconds"]} {more})\n')


def measure(command: list[str], folder: str) -> tuple[float, float]:
    start = time.monotonic()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.monotonic() - start, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=Path)
    parser.add_argument("--assay", default="build/assay", type=Path)
    parser.add_argument("--tests", default=10_000, type=int)
    args = parser.parse_args()
    with args.workload.open(newline="") as file:
        rows = list(csv.DictReader(file))
    plan = [str(args.assay.resolve()), "test", "--dry-run", "--simulate", "h100x8"]
    listing = ["ctest", "--show-only=json-v1"]
    commands = {
        "assay test --dry-run": plan,
        "ctest's listing alone": listing,
        "assay on the saved listing": ["env", "PATH=.", *plan],
    }

    print("| suite | command | median s | peak MB |\n| --- | --- | ---: | ---: |")
    for suite, tangled in (("labels and costs", False), ("also locks, dependencies and memory needs", True)):
        with tempfile.TemporaryDirectory() as folder:
            write_suite(Path(folder), rows, args.tests, tangled)
            with Path(folder, "listing.json").open("w") as saved:
                subprocess.run(listing, cwd=folder, stdout=saved, check=True)
            Path(folder, "ctest").write_text("#!/bin/sh\nexec /bin/cat listing.json\n")
            Path(folder, "ctest").chmod(0o755)
            for name, command in commands.items():
                times, sizes = zip(*(measure(command, folder) for _ in range(5)), strict=True)
                print(f"| {suite} | {name} | {statistics.median(times):.2f} | {max(sizes):.0f} |", flush=True)


if __name__ == "__main__":
    main()
