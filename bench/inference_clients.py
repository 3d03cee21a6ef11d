"""Runs assay and vLLM's clients against the server of known timing, and prints a Markdown table.

The server sends the first token after 50 ms and then one every 10 ms. A client's processor time is given for its
whole run, and for streaming alone: between the first and the last tenth of the tokens.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

TTFT_MS = 50
QUIET = {"VLLM_NO_USAGE_STATS": "1", "DO_NOT_TRACK": "1", "HF_HUB_OFFLINE": "1"}


def command(client: str, args: argparse.Namespace, port: int, streams: int, folder: str) -> list[str]:
    common = f"--host 127.0.0.1 --port {port} --model paced --random-input-len 200 --random-output-len {args.tokens}"
    if client == "assay":
        return [args.assay, *f"bench inference {common} -c {streams} -M {args.rounds} --log-dir {folder}".split()]
    program, extra = (args.vllm, "") if client == "vLLM, Python" else (args.vllm_rs, "--prompt-token-ids")
    flags = (
        f"bench serve {common} --backend openai --dataset-name random --ignore-eos --disable-tqdm {extra} "
        f"--max-concurrency {streams} --num-prompts {streams * args.rounds} "
        f"--save-result --result-dir {folder} --result-filename point_c{streams}.json"
    )
    return [program, *flags.split(), "--tokenizer", args.tokenizer]


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(client: str, args: argparse.Namespace, streams: int) -> list[float]:
    total = streams * args.rounds * args.tokens
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen([args.server, str(args.gap)], stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            assert server.stdout
            words = command(client, args, int(server.stdout.readline()), streams, folder)
            process = subprocess.Popen(words, stdout=log, stderr=log, env=os.environ | QUIET)
            readings = []
            while (ended := os.wait4(process.pid, os.WNOHANG))[0] == 0:
                if total / 10 <= (sent := int(server.stdout.readline())) <= total * 9 / 10:
                    readings.append((sent, processor_seconds(process.pid)))
        finally:
            server.kill()
        saved = list(Path(folder).rglob(f"*_c{streams}.json"))
        if not saved:
            log.seek(0)
            raise SystemExit(f"{client} saved no result:\n{log.read()}")
        point = json.loads(saved[0].read_text())
    return [
        point["median_ttft_ms"] - TTFT_MS,
        100 * (point["median_tpot_ms"] / args.gap - 1),
        point["p99_itl_ms"],
        (readings[-1][0] - readings[0][0]) / (readings[-1][1] - readings[0][1]),
        total / (ended[2].ru_utime + ended[2].ru_stime),
        ended[2].ru_maxrss * 1024 / 1e6,
        streams * args.rounds - point["completed"],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assay", default="build/assay")
    parser.add_argument("--server", default="build/stand_ins/paced_server")
    parser.add_argument("--vllm", help="the vllm command")
    parser.add_argument("--vllm-rs", help="the vllm-rs program, which is in vLLM's wheel")
    parser.add_argument("--tokenizer", help="a folder with any tokenizer, for vLLM's clients")
    parser.add_argument("--streams", type=int, nargs="+", default=[256, 2000])
    parser.add_argument("--tokens", type=int, default=200, help="in each answer")
    parser.add_argument("--gap", type=float, default=10, help="ms between tokens; 0.01 floods the client")
    parser.add_argument("--rounds", type=int, default=5, help="requests for each stream")
    parser.add_argument("--repeats", type=int, default=3, help="runs, whose median counts")
    args = parser.parse_args()
    if (args.vllm or args.vllm_rs) and not args.tokenizer:
        parser.error("vLLM's clients need --tokenizer")
    programs = {"assay": args.assay, "vLLM, Rust": args.vllm_rs, "vLLM, Python": args.vllm}

    print("| streams | client | TTFT error, ms | TPOT error, % | p99 ITL, ms ", end="")
    print("| events a CPU-second, streaming | whole run | peak MB | lost |")
    print("| ---: | --- |" + " ---: |" * 7)
    for streams in args.streams:
        runs: dict[str, list[list[float]]] = {client: [] for client, program in programs.items() if program}
        for _ in range(args.repeats):
            for client in runs:
                runs[client].append(measure(client, args, streams))
        for client, figures in runs.items():
            ttft, tpot, itl, rate, whole, memory, _ = (
                statistics.median(column) for column in zip(*figures, strict=True)
            )
            lost = sum(run[-1] for run in figures)
            cells = f"{ttft:+.2f} | {tpot:+.3f} | {itl:.1f} | {rate:,.0f} | {whole:,.0f} | {memory:.0f} | {lost}"
            print(f"| {streams} | {client} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
