"""The host's memory bandwidth beside STREAM's triad or likwid-bench, and a disk's reads beside fio, in turns.

    python3 bench/host_speed.py build/assay [--stream PATH] [--likwid-bench PATH] [--fio PATH --disk FILE]

Build STREAM with OpenMP and with arrays of at least four times the caches. The peers get the cores of the first NUMA
node. The disk is a block device or a file, and is only read. Run it on an idle machine.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rows import HEADER, Row, at_least


def output(command: list[str], **env: str) -> str:
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, check=True).stdout


def figure(pattern: str, text: str) -> float:
    return float(re.findall(pattern, text)[0])


def in_turns(rounds: int, *sides: Callable[[], float]) -> list[float]:
    """Returns each side's median. The order turns round, since a virtual disk favours whoever comes first."""
    figures: dict[Callable[[], float], list[float]] = {side: [] for side in sides}
    for number in range(rounds):
        for side in sides[:: -1 if number % 2 else 1]:
            figures[side].append(side())
    return [statistics.median(each) for each in figures.values()]


class Assay:
    def __init__(self, program: str, folder: Path) -> None:
        self.program, self.folder = program, folder

    def report(self, *words: str) -> dict[str, Any]:
        command = [self.program, *words, "--json", "--output-dir", str(self.folder)]
        return dict(json.loads(subprocess.run(command, capture_output=True, text=True).stdout))

    def first(self, metric: str, *words: str) -> dict[str, Any]:
        return dict(next(each for each in self.report(*words)["measurements"] if each["metric"] == metric))


def memory_rows(assay: Assay, options: argparse.Namespace) -> list[Row]:
    def ours() -> dict[str, Any]:
        return assay.first("hostmem.bandwidth", "bench", "hostmem", "--between=false")

    if not options.stream and not options.likwid_bench:
        return []
    threads = ours()["labels"]["threads"]
    cpus = Path("/sys/devices/system/node/node0/cpulist").read_text().strip()
    peers: dict[str, Callable[[], float]] = {}
    if options.stream:
        stream = ["taskset", "-c", cpus, options.stream]
        places = {"OMP_NUM_THREADS": threads, "OMP_PLACES": "cores", "OMP_PROC_BIND": "spread"}
        peers["STREAM"] = lambda: figure(r"Triad:\s+([\d.]+)", output(stream, **places)) / 1e3
    if options.likwid_bench:
        likwid = [options.likwid_bench, "-t", options.likwid_kernel, "-w", f"M0:2GB:{threads}"]
        peers["likwid-bench"] = lambda: figure(r"MByte/s:\s+([\d.]+)", output(likwid)) / 1e3
    own, *theirs = in_turns(options.rounds, lambda: float(ours()["value"]), *peers.values())
    return [at_least(f"triad beside {name}, GB/s", own, peer, 0.97) for name, peer in zip(peers, theirs, strict=True)]


def disk_row(assay: Assay, options: argparse.Namespace) -> Row:
    """assay sees a host whose only drive is the disk."""
    root = assay.folder / "host"
    for folder in ("dev", "sys/block/nvme0n1"):
        (root / folder).mkdir(parents=True)
    (root / "dev/nvme0n1").symlink_to(Path(options.disk).resolve())
    (root / "sys/block/nvme0n1/size").write_text("1\n")
    words = ["bench", "diskspeed", "--duration=1.25s", "--host-root", str(root)]
    flags = (
        "--name=peer --readonly --rw=read --bs=1M --iodepth=16 --direct=1 --ioengine=libaio --time_based --runtime=1"
    )
    fio = [options.fio, *flags.split(), "--output-format=json", "--filename=" + options.disk]
    own, peer = in_turns(
        4 * options.rounds,
        lambda: float(assay.first("diskspeed.read", *words)["value"]),
        lambda: float(json.loads(output(fio))["jobs"][0]["read"]["bw_bytes"]) / 1e9,
    )
    return Row("reads beside fio, GB/s", own, peer, "within 5%", abs(own / peer - 1) <= 0.05)


def level_rows(assay: Assay, level: str, budget: float, runs: int) -> list[Row]:
    seconds, alarms = [], 0
    for _ in range(runs):
        start = time.monotonic()
        report = assay.report("accept", "--test", "host", "--level", level)
        seconds.append(time.monotonic() - start)
        alarms += any(finding["status"] != "pass" for finding in report["findings"])
    usual = statistics.median(seconds)
    return [
        Row(f"--test host at {level}, s", usual, None, f"<= {budget}", usual <= budget),
        Row(f"runs of {runs} with an alarm at {level}", alarms, None, "0", alarms == 0),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("assay")
    for peer in ("--stream", "--likwid-bench", "--fio", "--disk"):
        parser.add_argument(peer)
    parser.add_argument("--likwid-kernel", default="stream_avx", help="one with ordinary stores, as assay has")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--runs", type=int, default=20, help="of the whole group at each level; 0 leaves them out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        assay = Assay(options.assay, Path(folder))
        rows = memory_rows(assay, options)
        if options.fio and options.disk:
            rows.append(disk_row(assay, options))
        if options.runs:
            rows += level_rows(assay, "quick", 1, options.runs) + level_rows(assay, "standard", 10, options.runs)
    print(HEADER, *(row.markdown() for row in rows), sep="\n")


if __name__ == "__main__":
    main()
