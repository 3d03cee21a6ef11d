"""Keeps the first GPU busy 2 s in every 3. Each line read is a number of rounds; the answer is the GPU's own time."""

import sys
import time

import torch


def main() -> None:
    matrix = torch.randn(16384, 16384, device="cuda", dtype=torch.bfloat16)
    product = torch.empty_like(matrix)

    def work(count: int) -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(count):
            torch.mm(matrix, matrix, out=product)
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / 1000

    work(2)
    count = round(2 / (work(40) / 40))
    print("ready", flush=True)
    for line in sys.stdin:
        busy = 0.0
        for _ in range(int(line)):
            busy += work(count)
            time.sleep(1)
        print(busy, flush=True)


if __name__ == "__main__":
    main()
