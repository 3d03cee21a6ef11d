"""Trains GPT-2 in PyTorch as `assay bench train` does, and prints tokens a second as JSON.

PyTorch gets its usual fast recipe: FP32 weights under BF16 autocast, fused attention and fused AdamW. The model, the
kind of text, the batch and the optimiser's settings are assay's, and neither clips gradients.
"""

import argparse
import json
import time
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int
    context: int
    vocabulary: int


XL = Shape(48, 1600, 1024, 50304)


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm1, self.qkv, self.projection = (
            nn.LayerNorm(width),
            nn.Linear(width, 3 * width),
            nn.Linear(width, width),
        )
        self.norm2, self.up, self.down = nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, stream: Tensor) -> Tensor:
        q, k, v = (part.unflatten(2, (-1, 64)).transpose(1, 2) for part in self.qkv(self.norm1(stream)).chunk(3, 2))
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        stream = stream + self.projection(attended.transpose(1, 2).flatten(2))
        return stream + self.down(functional.gelu(self.up(self.norm2(stream)), approximate="tanh"))


class Gpt(nn.Module):  # type: ignore[misc]
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.tokens = nn.Parameter(0.02 * torch.randn(shape.vocabulary, shape.width))
        self.positions = nn.Parameter(0.02 * torch.randn(shape.context, shape.width))
        self.blocks = nn.ModuleList(Block(shape.width) for _ in range(shape.layers))
        self.norm = nn.LayerNorm(shape.width)
        for block in self.blocks:
            for linear in block.qkv, block.projection, block.up, block.down:
                terms = shape.width * (2 * shape.layers if linear.out_features == shape.width else 1)
                nn.init.normal_(linear.weight, std=0.8 / terms**0.5)

    def forward(self, text: Tensor) -> Tensor:
        stream = functional.embedding(text[:, :-1], self.tokens) + self.positions
        for block in self.blocks:
            stream = block(stream)
        logits = functional.linear(self.norm(stream), self.tokens)
        return functional.cross_entropy(logits.flatten(0, 1), text[:, 1:].flatten())

    def in_assay_order(self) -> dict[str, Tensor]:
        named = dict(self.named_parameters())
        matrices = [name for name in named if name.startswith("blocks") and named[name].dim() == 2]
        vectors = [name for name in named if named[name].dim() == 1]
        return {name: named[name] for name in [*matrices, "tokens", "positions", *vectors]}


class Training:
    def __init__(self, model: Gpt, bf16: bool) -> None:
        self.model, self.bf16, self.steps = model, bf16, 0
        groups = [
            {"params": [each for each in model.parameters() if each.dim() == dimensions], "weight_decay": decay}
            for dimensions, decay in ((2, 0.1), (1, 0.0))
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.95), eps=1e-8, fused=True)

    def step(self, text: Tensor) -> Tensor:
        self.steps += 1
        for group in self.optimizer.param_groups:
            group["lr"] = 0.16 / self.model.shape.width * min(self.steps / 30, 1)
        self.optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, enabled=self.bf16):
            loss = self.model(text)
        loss.backward()
        self.optimizer.step()
        return loss.detach()


def make_text(shape: Shape, batch: int) -> Tensor:
    """512 words, in runs of 16 in which each tells the next."""
    positions = torch.arange(shape.context + 1)
    runs = torch.randint(512, (batch, shape.context // 16 + 1))
    return (runs[:, positions // 16] + 37 * (positions % 16)) % 512 * (shape.vocabulary // 512)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--compile", action="store_true", help="compile each block")
    args = parser.parse_args()

    torch.manual_seed(0)
    torch.set_default_device("cuda")
    model = Gpt(XL)
    texts = [make_text(XL, args.batch) for _ in range(2 + args.steps)]
    torch.set_default_device(None)
    for block in model.blocks if args.compile else []:
        block.compile()
    training = Training(model, bf16=True)
    first_loss = float(training.step(texts[0]))
    first_step_at = time.time()
    training.step(texts[1]).item()
    start = time.perf_counter()
    last_loss = float([training.step(text) for text in texts[2:]][-1])
    rate = args.steps * args.batch * XL.context / (time.perf_counter() - start)
    result = {"tokens": rate, "first_step_at": first_step_at, "losses": [first_loss, last_loss]}
    print(json.dumps(result | {"memory": torch.cuda.max_memory_reserved() / 2**30, "version": torch.__version__}))


if __name__ == "__main__":
    main()
