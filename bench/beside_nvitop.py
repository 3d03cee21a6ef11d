"""Measures assay's monitors beside nvitop's on the first GPU, and prints a Markdown table."""

import argparse
import http.client
import os
import re
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from rows import HEADER, Row, at_most

# It would otherwise open a socket to an outside address, to guess its own.
NVITOP_EXPORTER = (
    "import nvitop_exporter.cli as c, nvitop_exporter.exporter as e;"
    "c.get_ip_address = e.get_ip_address = lambda: '127.0.0.1'; c.main()"
)


def read_if_alive(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


class Exporter:
    def __init__(self, command: list[str], stack: ExitStack) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        words = [word.replace("PORT", str(self.port)) for word in command]
        self.process = stack.enter_context(subprocess.Popen(words, stderr=subprocess.DEVNULL))
        stack.callback(self.process.terminate)
        self.connection = http.client.HTTPConnection("127.0.0.1", self.port)

    def scrape(self) -> str:
        try:
            return self.fetch()
        except ConnectionError:  # an idle connection was dropped
            self.connection.close()
            return self.fetch()

    def fetch(self) -> str:
        self.connection.request("GET", "/metrics")
        return self.connection.getresponse().read().decode()

    def value(self, name: str) -> float | None:
        found = re.search(rf"^{name}{{.*}} (\S+)$", self.scrape(), re.MULTILINE)
        return float(found[1]) if found else None

    def names(self) -> set[str]:
        """Of the metrics about the node that have a value."""
        return set(re.findall(r"^(\w+){.*hostname=.*} (?!NaN)", self.scrape(), re.MULTILINE))

    def wait_until_judged(self) -> None:
        while "assay_node_judged" not in self.scrape():
            time.sleep(1)

    def stats(self) -> dict[int, list[str]]:
        """By pid, the fields of /proc/PID/stat from the state on, of it and all that it started."""
        everyone = {
            int(path.parent.name): text.rpartition(")")[2].split()
            for path in Path("/proc").glob("[0-9]*/stat")
            if (text := read_if_alive(path))
        }
        family = [self.process.pid]
        for parent in family:
            family += [pid for pid, fields in everyone.items() if int(fields[1]) == parent]
        return {pid: everyone[pid] for pid in family}

    def cpu_seconds(self) -> float:
        """With its threads and workers that have ended."""
        total = 0.0
        for pid, fields in self.stats().items():
            with suppress(OSError):
                total += time.clock_gettime((~pid << 3) | 2) + sum(map(int, fields[13:15])) / os.sysconf("SC_CLK_TCK")
        return total

    def megabytes(self, kind: str) -> float:
        text = "".join(read_if_alive(Path(f"/proc/{pid}/smaps_rollup")) for pid in self.stats())
        return sum(int(size) for size in re.findall(rf"^{kind}: +(\d+)", text, re.MULTILINE)) * 1024 / 1e6


class Bench:
    def __init__(self, args: argparse.Namespace, stack: ExitStack) -> None:
        self.assay, self.python, self.seconds = args.assay, args.python, args.seconds
        # `cat` answers as the worker does, and leaves the GPU alone.
        command = ["cat"] if args.other_load else [args.python, str(Path(__file__).with_name("busy_process.py"))]
        self.worker = stack.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        if not args.other_load:
            self.answer()

    def answer(self) -> str:
        assert self.worker.stdout
        return self.worker.stdout.readline()

    def work(self, rounds: int) -> None:
        print(rounds, file=self.worker.stdin, flush=True)

    def ours(self, flags: str, stack: ExitStack) -> Exporter:
        return Exporter([self.assay, "exporter", "--listen", "127.0.0.1:PORT", *flags.split()], stack)

    def accounting(self) -> Iterator[Row]:
        busy, share = "assay_process_gpu_busy_seconds_total", "assay_process_gpu_utilization_ratio"
        with ExitStack() as stack:
            exporters = {every: self.ours(f"--interval {every}s", stack) for every in (0.1, 0.25, 1, 5)}
            time.sleep(3)
            before = {every: exporter.value(busy) or 0 for every, exporter in exporters.items()}
            self.work(5)
            start, faults = time.monotonic(), dict.fromkeys(exporters, 0)
            while time.monotonic() < start + 14:
                # Late in a busy stretch, every window of a second or less holds some of it.
                must_be_busy = 1.3 < (time.monotonic() - start) % 3 < 1.9
                for every, exporter in exporters.items():
                    value = exporter.value(share)
                    faults[every] += value is None or (must_be_busy and value == 0)
                time.sleep(0.1)
            truth = float(self.answer())
            time.sleep(1.5)
            for every, exporter in exporters.items():
                counted = (exporter.value(busy) or 0) - before[every]
                yield Row(
                    f"busy seconds at {every} s, beside CUDA events",
                    counted,
                    truth,
                    "within 2%",
                    abs(counted / truth - 1) <= 0.02,
                )
                yield Row(f"gaps and false zeros at {every} s", faults[every], None, "0", faults[every] == 0)

    def cost(self) -> Iterator[Row]:
        with ExitStack() as stack:
            peer_flags = ["--bind-address", "127.0.0.1", "--port", "PORT", "--hostname", "node", "--interval", "1"]
            pair = (
                self.ours("--compat nvitop", stack),
                Exporter([self.python, "-c", NVITOP_EXPORTER, *peer_flags], stack),
            )
            self.work(self.seconds // 3 + 10)
            time.sleep(15)
            pair[0].wait_until_judged()
            names = [each.names() for each in pair]
            print("only the peer has:", sorted(names[1] - names[0]), file=sys.stderr)
            start, before = time.monotonic(), [each.cpu_seconds() for each in pair]
            time.sleep(self.seconds)
            shares = [
                100 * (each.cpu_seconds() - used) / (time.monotonic() - start)
                for each, used in zip(pair, before, strict=True)
            ]
            yield at_most("exporter at 1 s, % of a core", shares[0], shares[1], 0.5)
            for kind, title in (("Pss", "shared pages once (PSS)"), ("Rss", "shared pages in each process (RSS)")):
                yield at_most(f"its memory in MB, {title}", pair[0].megabytes(kind), pair[1].megabytes(kind), 0.5)
            times: list[list[float]] = [[], []]
            for _ in range(7):
                time.sleep(1)  # so that each is the first scrape of a new sample
                for exporter, taken in zip(pair, times, strict=True):
                    start = time.perf_counter()
                    exporter.scrape()
                    taken.append(1000 * (time.perf_counter() - start))
            ours, peer = (statistics.median(taken) for taken in times)
            yield Row("a scrape, ms", ours, peer, "<= 1", ours <= 1)
            self.answer()

    def once(self) -> Iterator[Row]:
        def milliseconds(command: list[str]) -> float:
            start = time.perf_counter()
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            return 1000 * (time.perf_counter() - start)

        rounds = [
            (milliseconds([self.assay, "top", "--once"]), milliseconds([self.python, "-m", "nvitop", "-1"]))
            for _ in range(7)
        ]
        ours, peer = (statistics.median(side) for side in zip(*rounds, strict=True))
        yield at_most("top --once beside nvitop -1, ms", ours, peer, 0.2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assay", default="build/assay")
    parser.add_argument("--python", default=sys.executable, help="a Python that has PyTorch and nvitop-exporter")
    parser.add_argument(
        "--only", nargs="+", choices=["accounting", "cost", "once"], default=["accounting", "cost", "once"]
    )
    parser.add_argument("--seconds", type=int, default=300, help="for the cost; under 300 leaves the judging out")
    parser.add_argument("--other-load", action="store_true", help="start no load, as one runs; for cost and once")
    args = parser.parse_args()
    print(HEADER)
    with ExitStack() as stack:
        bench = Bench(args, stack)
        for name in args.only:
            for row in getattr(bench, name)():
                print(row.markdown(), flush=True)


if __name__ == "__main__":
    main()
