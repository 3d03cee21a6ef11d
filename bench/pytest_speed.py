"""Times 200 small PyTorch tests on one GPU under plain pytest, pytest-xdist and `assay test --pytest`.

Then it runs a mix of those and tests that each take 60% of the GPU's memory, and counts the tests that each runner
loses. The Python that runs this needs torch, pytest and pytest-xdist. `--cpu` tries the script without a GPU; its
figures then say nothing.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

SMALL = """
import pytest, torch

@pytest.mark.parametrize("seed", range({count}))
def test_training_step_{number}(seed):
    torch.manual_seed(seed)
    width = 64 + 8 * seed
    model = torch.nn.Sequential(torch.nn.Linear(width, width), torch.nn.GELU(), torch.nn.Linear(width, 8))
    model.to("{device}")
    inputs, targets = torch.randn(64, width, device="{device}"), torch.randn(64, 8, device="{device}")
    optimizer, losses = torch.optim.Adam(model.parameters(), lr=1e-3), []
    for _ in range({steps}):
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(model(inputs), targets)
        loss.backward()
        optimizer.step()
        losses.append(loss.{keep}())
    assert losses[-1] < losses[0]
"""

HUNGRY = """
import time, pytest, torch

@pytest.mark.parametrize("seed", range(8))
def test_most_of_the_memory(seed):
    size = int(0.6 * torch.cuda.mem_get_info()[1]) if "{device}" == "cuda" else 1000
    block = torch.full([size], seed, dtype=torch.uint8, device="{device}")
    time.sleep(0.5)
    assert block[-1].item() == seed
"""

Verdicts = dict[str, bool]


def run(command: list[str], folder: Path) -> tuple[float, Verdicts]:
    """Returns the whole command's seconds, and whether each case passed."""
    report = folder / "report.xml"
    report.unlink(missing_ok=True)
    start = time.monotonic()
    done = subprocess.run(
        [*command, f"--junitxml={report}"], cwd=folder, capture_output=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    seconds = time.monotonic() - start
    if not report.exists():
        sys.exit(f"{' '.join(command)} wrote no report:\n{done.stdout.decode()}{done.stderr.decode()}")
    return seconds, {
        case.attrib["name"].rpartition("::")[2]: not any(part.tag in ("failure", "error", "skipped") for part in case)
        for case in ElementTree.parse(report).iter("testcase")
    }


def compare(runners: dict[str, list[str]], folder: Path, rounds: int) -> None:
    """The runners take turns. Only --pack has a run first that is not timed, which gives it its history."""
    subprocess.run([sys.executable, "-c", "import torch"], check=True)  # into the page cache
    first = {name: [run(command, folder)] if "--pack" in command else [] for name, command in runners.items()}
    runs: dict[str, list[tuple[float, Verdicts]]] = {name: [] for name in runners}
    for _ in range(rounds):
        for name, command in runners.items():
            runs[name].append(run(command, folder))
            print(f"{name}: {runs[name][-1][0]:.1f} s", file=sys.stderr)
    medians = {name: statistics.median(seconds for seconds, _ in each) for name, each in runs.items()}
    best_xdist = min(seconds for name, seconds in medians.items() if "xdist" in name)
    expected = runs["pytest"][0][1]
    print(f"{len(expected)} cases, of which {sum(expected.values())} pass under plain pytest\n")
    print("| runner | median s | over pytest | over the best xdist | most verdicts that differ |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name, seconds in medians.items():
        differ = max(
            sum(verdicts.get(case) != passed for case, passed in expected.items())
            for _, verdicts in first[name] + runs[name]
        )
        print(f"| {name} | {seconds:.1f} | {seconds / medians['pytest']:.2f} | {seconds / best_xdist:.2f} | {differ} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assay", default="build/assay", type=Path)
    parser.add_argument("--workers", default=[4, 8, 16], type=int, nargs="+")
    parser.add_argument("--rounds", default=2, type=int)
    parser.add_argument("--files", default=10, type=int, help="of 20 tests each")
    parser.add_argument("--steps", default=100, type=int, help="of training in each test")
    parser.add_argument("--wait", action="store_true", help="for the GPU after each step, which makes sharing slow")
    parser.add_argument("--pack", action=argparse.BooleanOptionalAction, default=True, help="time assay --pack too")
    parser.add_argument("--only", choices=["small", "mix"])
    parser.add_argument("--cpu", action="store_true")
    args = parser.parse_args()
    device = "cpu" if args.cpu else "cuda"
    keep = "item" if args.wait else "detach"
    pytest = [sys.executable, "-m", "pytest", "-q"]
    assay = [str(args.assay.resolve()), "test", "--devices", "0", "--python", sys.executable]
    assay += ["--simulate", "h100x8"] if args.cpu else []
    runners = {"pytest": pytest}
    for count in args.workers:
        runners[f"pytest-xdist -n {count}"] = [*pytest, "-n", str(count)]
        own_folder = ["--output-dir", f"shared-{count}"]
        runners[f"assay --jobs-per-gpu {count}"] = [*assay, "--jobs-per-gpu", str(count), *own_folder, "--pytest"]
    if args.pack:
        runners["assay --pack"] = [*assay, "--pack", "--pytest"]

    for suite in [args.only] if args.only else ["small", "mix"]:
        with tempfile.TemporaryDirectory() as scratch:
            for number in range(args.files if suite == "small" else min(args.files, 2)):
                source = SMALL.format(count=20, number=number, device=device, steps=args.steps, keep=keep)
                Path(scratch, f"test_small_{number}.py").write_text(source)
            if suite == "mix":
                Path(scratch, "test_hungry.py").write_text(HUNGRY.format(device=device))
            print(f"## {suite}{' (no GPU was used)' if args.cpu else ''}: ", end="", flush=True)
            compare(runners, Path(scratch), args.rounds)


if __name__ == "__main__":
    main()
