"""Measures a generated journal of 8 GPUs, and what kill -9 loses, and prints Markdown tables. It needs no GPU."""

import argparse
import os
import random
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

GENERATE = """
    DELETE FROM samples;
    WITH RECURSIVE t(s) AS (SELECT 1 UNION ALL SELECT s + 1 FROM t WHERE s <= {seconds})
    INSERT INTO samples SELECT 10000 + 1000 * s, device, 60 + abs(random()) % 20, 60 + abs(random()) % 20,
        6000 + abs(random()) % 1000, 4, 1400 + abs(random()) % 500, 100
    FROM t CROSS JOIN (SELECT DISTINCT device FROM counters);
    INSERT INTO counters SELECT ms, device, 'ecc_single', ms / 1000, '', 1 FROM samples WHERE device = 0;
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assay", default="build/assay")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        soak = [args.assay, "soak", "--simulate", "h100x8", "--output-dir", folder, "--journal"]
        print("| days | journal MB | report s | report's peak MB |\n| ---: | ---: | ---: | ---: |")
        for days in (1, 10):
            path = Path(folder) / f"{days}.soak"
            subprocess.run([*soak, str(path), "--duration", "2s"], capture_output=True, check=True)
            with closing(sqlite3.connect(path)) as journal:
                journal.executescript(GENERATE.format(seconds=days * 86400))
            start = time.monotonic()
            process = subprocess.Popen([args.assay, "report", str(path)], stdout=subprocess.DEVNULL)
            usage = os.wait4(process.pid, 0)[2]
            seconds, size = time.monotonic() - start, path.stat().st_size
            print(f"| {days} | {size / 1e6:.0f} | {seconds:.2f} | {usage.ru_maxrss * 1024 / 1e6:.0f} |")

        lost = []
        for attempt in range(10):
            path = Path(folder) / f"killed{attempt}.soak"
            with subprocess.Popen([*soak, str(path)], stderr=subprocess.DEVNULL) as process:
                time.sleep(random.uniform(1, 3))
                process.kill()
                killed = time.time()
            with closing(sqlite3.connect(path)) as journal:
                lost.append(
                    killed - journal.execute("SELECT started + max(ms) / 1000.0 FROM setup, samples").fetchone()[0]
                )
        print(f"\nFrom the last sample kept to kill -9: at most {max(lost):.2f} s in {len(lost)} tries")


if __name__ == "__main__":
    main()
