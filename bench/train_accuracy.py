"""Compares assay's training with PyTorch's in FP32, from the same weights and text, and two ranks with one.

Prints the worst relative error of any tensor's gradient, and the largest gap between the loss curves. Exits with 1
where one is over 2e-2.
"""

import argparse
import dataclasses
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from torch import Tensor
from torch_gpt import Gpt, Shape, Training

STEPS, BATCH, LIMIT = 20, 2, 2e-2
SHAPES = {"tiny": Shape(2, 192, 256, 1024), "two layers of xl": Shape(2, 1600, 1024, 50304)}


@dataclasses.dataclass
class Run:
    gradients: Tensor  # of the first step
    losses: Tensor


def read(path: Path, dtype: torch.dtype) -> Tensor:
    return torch.frombuffer(bytearray(path.read_bytes()), dtype=dtype).cuda()


def run_assay(program: str, folder: Path, shape: Shape, ranks: int) -> Run:
    numbers = [*dataclasses.astuple(shape), BATCH // ranks, STEPS]
    processes = [subprocess.Popen([program, folder, *map(str, [*numbers, rank, ranks])]) for rank in range(ranks)]
    try:
        if any(process.wait(300) for process in processes):
            sys.exit(f"{program} failed")
    finally:
        for process in processes:
            process.kill()
    losses = torch.stack([read(folder / f"rank{rank}.losses", torch.float64) for rank in range(ranks)])
    return Run(read(folder / "rank0.gradients", torch.float32), losses.mean(0))


def run_torch(model: Gpt, folder: Path) -> Run:
    parameters = list(model.in_assay_order().values())
    torch.nn.utils.vector_to_parameters(read(folder / "rank0.weights", torch.float32), parameters)
    texts = read(folder / "rank0.tokens", torch.int64).view(STEPS, BATCH, -1)
    training = Training(model, bf16=False)
    losses = [training.step(texts[0])]
    gradients = torch.cat([each.grad.flatten() for each in parameters])
    return Run(gradients, torch.stack(losses + [training.step(text) for text in texts[1:]]))


def compare(title: str, model: Gpt, found: Run, truth: Run) -> bool:
    sizes = {name: each.numel() for name, each in model.in_assay_order().items()}
    pieces = zip(*(run.gradients.split(list(sizes.values())) for run in (found, truth)), strict=True)
    errors = torch.stack([(ours - theirs).norm() / theirs.norm() for ours, theirs in pieces])
    gaps = (found.losses / truth.losses - 1).abs()
    print(
        f"| {title} | {errors.max():.1e} ({list(sizes)[errors.argmax()]}) | {gaps[0]:.1e} | {gaps.max():.1e} "
        f"| {truth.losses[0]:.2f} to {truth.losses[-1]:.2f} |",
        flush=True,
    )
    return bool(errors.max() <= LIMIT and gaps.max() <= LIMIT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump_training", help="the program of that name in the build folder")
    program = parser.parse_args().dump_training

    print(f"| | worst gradient | first loss | worst of {STEPS} losses | the curve |\n|---|---|---|---|---|")
    agreed = []
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            with torch.device("cuda"):
                model = Gpt(shape)
            ours = run_assay(program, Path(folder), shape, 1)
            agreed.append(compare(f"{name}, against PyTorch", model, ours, run_torch(model, Path(folder))))
            if name == "tiny":
                both = run_assay(program, Path(folder), shape, 2)
                agreed.append(compare(f"{name}, two ranks against one", model, both, ours))
    sys.exit(0 if all(agreed) else 1)


if __name__ == "__main__":
    main()
