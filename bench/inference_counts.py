"""Sweeps a real server that nothing else is using, and holds assay's token counts against the server's /metrics.

For llama-server (started with --metrics) and vLLM. Flags that it does not know go to `assay bench inference`.
"""

import argparse
import json
import re
import subprocess
import tempfile
import urllib.request

COUNTERS = {
    "input": r"llamacpp:prompt_tokens_total|vllm:prompt_tokens_total",
    "output": r"llamacpp:tokens_predicted_total|vllm:generation_tokens_total",
}


def server_counts(url: str) -> dict[str, float]:
    with urllib.request.urlopen(url + "/metrics", timeout=30) as reply:
        text = reply.read().decode()
    return {
        side: sum(float(value) for value in re.findall(rf"^(?:{names})(?:{{.*}})? (\S+)$", text, re.MULTILINE))
        for side, names in COUNTERS.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--assay", default="build/assay")
    parser.add_argument("--base-url", required=True)
    args, flags = parser.parse_known_args()

    before = server_counts(args.base_url)
    with tempfile.TemporaryDirectory() as folder:
        words = [args.assay, "bench", "inference", "--base-url", args.base_url, "--log-dir", folder, "--json", *flags]
        report = json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=False).stdout)
    after = server_counts(args.base_url)

    def total(kind: str) -> float:
        return float(
            sum(m.get("value", 0) for m in report["measurements"] if m["metric"] == f"inference.{kind}_tokens")
        )

    print(f"{report['verdict']}\n\n| tokens | asked for | assay | the server |\n| --- | ---: | ---: | ---: |")
    for side in COUNTERS:
        points = [m for m in report["measurements"] if m["metric"] == "inference.requests"]
        asked = sum(m["value"] * int(m["labels"][side]) for m in points)
        print(f"| {side} | {asked:.0f} | {total(side):.0f} | {after[side] - before[side]:.0f} |")
    print(f"\nThe server had {total('cached'):.0f} input tokens cached; llama-server's counter leaves those out.")


if __name__ == "__main__":
    main()
