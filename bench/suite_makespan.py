"""Runs a suite of sleeps through `assay test` and ctest, and prints each whole command's time over the lower bound.

The workload is a CSV file with the columns name, run_type (SINGLE, DIST or EXCLUSIVE) and seconds. The bound is
GPU-seconds over GPUs, from the durations that the tool itself measured; the nominal one is from the sleeps asked for.
"""

import argparse
import csv
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

Workload = dict[str, tuple[str, int, float]]  # run type, GPUs, seconds


def write_suite(folder: Path, workload: Workload, gpus: int, with_costs: bool) -> None:
    lines = []
    for name, (run_type, width, seconds) in workload.items():
        cost = f"COST {seconds:.6f}" if with_costs else ""
        lines.append(f"add_test({name} sleep {seconds:.6f})")
        groups = f'RESOURCE_GROUPS "{width},gpus:1"'
        lines.append(f"set_tests_properties({name} PROPERTIES LABELS RUN_TYPE={run_type} {groups} {cost})")
    (folder / "CTestTestfile.cmake").write_text("\n".join(lines) + "\n")
    resources = {"version": {"major": 1, "minor": 0}, "local": [{"gpus": [{"id": str(i)} for i in range(gpus)]}]}
    (folder / "gpus.json").write_text(json.dumps(resources))


def measure(tool: str, program: str, workload: Workload, gpus: int, with_costs: bool) -> tuple[float, float]:
    """The seconds taken, and the bound. Each run gets a new folder, so neither tool remembers a duration."""
    with tempfile.TemporaryDirectory() as scratch:
        write_suite(Path(scratch), workload, gpus, with_costs)
        flags = {
            "assay": f"test --simulate h100x8 --devices 0-{gpus - 1} --lease-dir leases",
            "ctest": f"-j {gpus} --resource-spec-file gpus.json",
        }[tool]
        start = time.monotonic()
        subprocess.run(
            [program, *flags.split(), "--output-junit", "r.xml"], cwd=scratch, check=True, capture_output=True
        )
        seconds = time.monotonic() - start
        cases = list(ElementTree.parse(Path(scratch, "r.xml")).iter("testcase"))
    assert len(cases) == len(workload)
    return seconds, sum(workload[case.attrib["name"]][1] * float(case.attrib["time"]) for case in cases) / gpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=Path)
    parser.add_argument("--assay", default="build/assay", type=Path)
    parser.add_argument("--ctest", default="ctest")
    parser.add_argument("--scale", default=0.01, type=float)
    parser.add_argument("--gpus", default=[8, 4], type=int, nargs="+")
    parser.add_argument("--rounds", default=3, type=int)
    args = parser.parse_args()
    with args.workload.open(newline="") as file:
        rows = list(csv.DictReader(file))
    programs = {"assay": str(args.assay.resolve()), "ctest": args.ctest}

    print("| GPUs | costs | tool | median s | range s | over the bound | over the nominal bound |")
    print("| ---: | --- | --- | ---: | ---: | ---: | ---: |")
    for gpus in args.gpus:
        widths = {"SINGLE": 1, "DIST": 2, "EXCLUSIVE": gpus}
        workload = {r["name"]: (r["run_type"], widths[r["run_type"]], float(r["seconds"]) * args.scale) for r in rows}
        nominal = sum(width * seconds for _, width, seconds in workload.values()) / gpus
        for with_costs in (True, False):
            runs: dict[str, list[tuple[float, float]]] = {tool: [] for tool in programs}
            for _ in range(args.rounds):
                for tool, program in programs.items():
                    runs[tool].append(measure(tool, program, workload, gpus, with_costs))
            for tool, results in runs.items():
                times = [seconds for seconds, _ in results]
                median, ratio = statistics.median(times), statistics.median(s / bound for s, bound in results)
                print(
                    f"| {gpus} | {'known' if with_costs else 'unknown'} | {tool} | {median:.2f} |"
                    f" {min(times):.2f}-{max(times):.2f} | {ratio:.3f} | {median / nominal:.3f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
