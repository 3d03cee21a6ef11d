"""Plants defects in the silicon screen on the first GPU, and prints how many were caught, as Markdown tables."""

import argparse
import csv
import io
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

Trial = dict[str, str]

QUICK_RATES = "1,256,4096,65536"
RARE_RATE = str(1 << 24)
QUICK_PASSES, STANDARD_PASSES, QUICK_SECONDS = "7", "120", "0.5"
HEADER = "| defects | planted | never fired | caught | right SM and unit |\n| --- | ---: | ---: | ---: | ---: |"


def inject(tool: str, *words: str) -> list[Trial]:
    done = subprocess.run([tool, *words], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{tool} {' '.join(words)} exited with {done.returncode}: {done.stderr}")
    return list(csv.DictReader(io.StringIO(done.stdout), delimiter="\t"))


def row(what: str, trials: list[Trial], keep: Callable[[Trial], bool] = lambda _: True) -> str:
    """Shares are of all that were planted, so a defect that never fired counts as missed."""
    kept = [trial for trial in trials if keep(trial)]

    def share(column: str) -> str:
        count = sum(trial[column] == "1" for trial in kept)
        return f"{count} ({100 * count / max(1, len(kept)):.1f}%)"

    never = sum(trial["fired"] == "0" for trial in kept)
    return f"| {what} | {len(kept)} | {never} | {share('caught')} | {share('named')} |"


def quick(args: argparse.Namespace) -> None:
    words = [str(args.count), QUICK_RATES, args.seed]
    screen = inject(args.tool, "screen", *words, QUICK_PASSES, args.assay)
    print(HEADER, row("screen of quick", screen), sep="\n")
    print(row("of these, one result in 65,536", screen, lambda trial: trial["one_in"] == "65536"))
    print(row("of these, on one scheduler", screen, lambda trial: trial["schedulers"] == "1"))
    print(row("GEMM loop", inject(args.tool, "gemm", *words, QUICK_SECONDS)))
    print("\nNever fired:", *(f"{trial['kind']}/{trial['trigger']}" for trial in screen if trial["fired"] == "0"))


def rare(args: argparse.Namespace) -> None:
    words = [str(args.count), RARE_RATE, args.seed, STANDARD_PASSES, args.assay]
    trials = inject(args.tool, "screen", *words, *(["lanes"] if args.lanes else []))
    wide = [trial for trial in trials if trial["kind"] not in ("convert-fp8", "bit-count", "fp64", "mma-fp64")]
    lanes = [trial for trial in wide if trial["schedulers"] == "4"]
    print(HEADER, row("all kinds", trials), row("32-bit results, one lane of an SM", lanes), sep="\n")
    print(row("of these, by data or at random", lanes, lambda trial: trial["trigger"] != "band"))
    print(row("of these, in one band", lanes, lambda trial: trial["trigger"] == "band"))
    if not args.lanes:
        print(row("32-bit results, one lane of one scheduler", wide, lambda trial: trial["schedulers"] == "1"))
    print("\nMissed:", *(f"{trial['kind']}/{trial['trigger']}" for trial in lanes if trial["caught"] == "0"))


def command(args: argparse.Namespace) -> None:
    """Runs copies of the program that each hold one defect. They lie beside it, where they find its libraries."""
    original = Path(args.assay).with_name("assay-with-defect")
    shutil.copy(args.assay, original)
    # The kinds come in turn, so taking every few spreads the sample over them.
    planted = inject(args.tool, "plant", "44", "65536", args.seed, str(original))
    sample = planted[:: max(1, len(planted) // args.count)][: args.count]
    named = 0
    for defect in sample:
        done = subprocess.run(
            [defect["program"], "bench", "silicon", "--level", "quick", "--devices", "0", "--json"],
            capture_output=True,
            text=True,
            check=False,
        )
        failures = [each["message"] for each in json.loads(done.stdout)["findings"] if each["status"] == "fail"]
        named += done.returncode == 1 and any(
            f"SM {defect['sm']}, {defect['kind']}," in message for message in failures
        )
        print(f"{defect['kind']} on SM {defect['sm']}: exit {done.returncode}:", *failures, flush=True)
    print(f"\n{named} of {len(sample)} failed with the right SM and unit")
    for path in (original, *(Path(defect["program"]) for defect in planted)):
        path.unlink()


def main() -> None:
    campaigns = {"quick": quick, "rare": rare, "command": command}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaign", choices=campaigns)
    parser.add_argument("count", type=int, help="how many defects")
    parser.add_argument("--tool", default="build/inject_defects")
    parser.add_argument("--assay", default="build/assay")
    parser.add_argument("--lanes", action="store_true", help="rare: leave out the half that is on one scheduler")
    parser.add_argument("--seed", default="1")
    args = parser.parse_args()
    campaigns[args.campaign](args)


if __name__ == "__main__":
    main()
