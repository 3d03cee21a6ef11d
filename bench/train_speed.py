"""Trains GPT-2 XL on one GPU with assay and with PyTorch, one after the other, and prints a Markdown table."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any


def run(command: list[str]) -> tuple[Any, float, float]:
    """The command's JSON, and when it started and ended."""
    start = time.time()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr[-2000:]}{done.stdout[-2000:]}")
    return json.loads(done.stdout), start, time.time()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assay")
    parser.add_argument("--batch", default="8")
    parser.add_argument("--steps", default="50")
    args = parser.parse_args()
    size = ["--batch", args.batch, "--steps", args.steps]

    report, start, end = run([args.assay, "bench", "train", "--model", "xl", "--devices", "0", "--json", *size])
    ours = {each["metric"]: each for each in report["measurements"]}
    (check,) = (result for result in report["results"] if result["check"] == "train")
    # An upper bound: all that the program does outside the check counts as if it came before.
    first_step = end - start - check["seconds"] + ours["train.startup"]["value"]
    rate, curve = ours["train.tokens"]["value"], ours["train.loss"]["samples"]

    print(f"{report['inventory']['devices'][0]['model']}, {args.steps} steps of {args.batch} x 1024 tokens\n")
    print("| | tokens/s | assay over it | first step after launch, s | memory, GiB | loss |\n|---|---|---|---|---|---|")
    memory = ours["train.memory"]["value"]
    print(f"| assay | {rate:.0f} | | {first_step:.1f} | {memory:.1f} | {curve[0]:.2f} to {curve[-1]:.2f} |", flush=True)
    for name, flags in ("eager", []), ("with compiled blocks", ["--compile"]):
        peer, start, _ = run([sys.executable, str(Path(__file__).with_name("torch_gpt.py")), *size, *flags])
        print(
            f"| PyTorch {peer['version']} {name} | {peer['tokens']:.0f} | {rate / peer['tokens']:.2f} "
            f"| {peer['first_step_at'] - start:.1f} | {peer['memory']:.1f} "
            f"| {peer['losses'][0]:.2f} to {peer['losses'][1]:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
