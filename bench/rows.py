"""The table that the benchmarks print."""

from dataclasses import dataclass

HEADER = "| | assay | peer | ratio | target | met |\n| --- | ---: | ---: | ---: | --- | --- |"


@dataclass
class Row:
    what: str
    ours: float
    peer: float | None
    target: str
    met: bool

    def markdown(self) -> str:
        against = "|" if self.peer is None else f"{self.peer:.5g} | {self.ours / self.peer:.3f}"
        return f"| {self.what} | {self.ours:.5g} | {against} | {self.target} | {'yes' if self.met else 'NO'} |"


def at_least(what: str, ours: float, peer: float, ratio: float) -> Row:
    return Row(what, ours, peer, f">= {ratio}x", ours >= ratio * peer)


def at_most(what: str, ours: float, peer: float, ratio: float) -> Row:
    return Row(what, ours, peer, f"<= {ratio}x", ours <= ratio * peer)
