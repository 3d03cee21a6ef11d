"""The model's answers and the server's counts are checked, and sweeps are compared."""
# ruff: noqa: F811

import copy
import json

import pytest
from llm_server import DONE, event, healthy, say, sequel_to, server, token, usage  # noqa: F401
from sweeps import ONE, bench, figure  # noqa: F401

SALAD = " kernel Rouge inspir zig Baltic ohm"


def answer_rules(result):
    return result.rules("warn") & {"inference.degenerate", "inference.answers_changed"}


def test_a_sound_model_is_asked_before_and_after_each_point_and_its_text_kept(server, bench):
    result = bench("-c 1,6 -M 1 -o 2 --temperature 1 --top-k 5")
    assert (
        not answer_rules(result)
        and len(server.probes) == 4 + 4 + 6
        and figure(result, "requests", concurrency="6") == 6
    )
    assert all(body["temperature"] == 0 and not body.keys() & {"top_k", "ignore_eos"} for body in server.probes)
    assert result.measurements("inference.answer", prompt="months")[0]["detail"] == "May, June, July, August, September"
    bench(ONE + " --check-answers=false")
    assert len(server.probes) == 14


@pytest.mark.parametrize("text", ["..........", " the" * 20, SALAD])
def test_a_broken_model_is_told(server, bench, text):
    server.answers = lambda body: say(body, text)
    result = bench(ONE)
    assert answer_rules(result) == {"inference.degenerate"} and text.strip() in result.messages("warn")


def test_a_small_model_that_only_repeats_a_list_is_not_broken(server, bench):
    server.answers = lambda body: say(
        body, body["prompt"] if "March" in body["prompt"] else "1. The Great Wall is long"
    )
    assert not answer_rules(bench(ONE))


def test_a_model_that_breaks_under_load_is_told_at_that_point(server, bench):
    server.answers = lambda body: say(body, SALAD if len(server.requests) > 1 else sequel_to(body))
    result = bench("-c 1,2 -M 1 -o 2")
    assert [each["labels"]["concurrency"] for each in result.findings("warn", "inference.answers_changed")] == ["2"]


def test_answers_that_part_late_or_seldom_have_not_changed(server, bench):
    def in_a_batch(body):
        return SALAD if "five" in body["prompt"] and "fifth" not in body["prompt"] else sequel_to(body) + SALAD * 2

    server.answers = lambda body: say(body, in_a_batch(body) if server.requests else sequel_to(body))
    result = bench(ONE)
    assert figure(result, "answers_changed") == 25 and not answer_rules(result)


def test_answers_that_cannot_be_had_only_warn(server, bench):
    server.answers = lambda body: (400, {"error": "no temperature here"})
    result = bench(ONE)
    assert result.code == 0 and "no temperature here" in result.messages("warn") and len(server.probes) == 1


@pytest.mark.parametrize("counts", [usage(5000, 8), usage(5, 8000)])
def test_a_count_that_cannot_be_true_is_in_no_figure(server, bench, counts):
    server.script = lambda body: [token()] * 5 + [counts, DONE]
    result = bench(ONE)
    assert result.code == 3 and result.rules("missing") == {"inference.false_counts"}
    assert (figure(result, "input_tokens"), figure(result, "output_tokens")) == (8, 5)


@pytest.fixture
def sweep(bench):
    """A real report, in which the figures that depend on this machine's load are steady."""
    report = bench("-i 8,16 -c 1,2 -M 1 -o 3").report
    report["findings"] = [each for each in report["findings"] if "client" not in each["rule"]]
    for each in report["measurements"]:
        if each["unit"] in ("ms", "tokens/s"):
            each["value"] = 100
            each.pop("samples", None)
    return report


def changed(report, metric, factor, **labels):
    report = copy.deepcopy(report)
    for each in report["measurements"]:
        if each["metric"] == "inference." + metric and labels.items() <= each["labels"].items():
            each["value"] *= factor
    return report


def with_answers(report, text, node):
    report = copy.deepcopy(report) | {"node": node}
    for each in report["measurements"]:
        if each["metric"] == "inference.answer":
            each["detail"] = text.format(each["detail"])
    return report


def compare(assay, old, new, flags="--json"):
    assay.write("old.json", json.dumps(old))
    assay.write("new.json", json.dumps(new))
    return assay("compare old.json new.json " + flags)


def test_compare_names_each_point_that_got_worse_beyond_noise(assay, sweep):
    result = compare(assay, sweep, changed(sweep, "output_throughput", 0.96))
    assert result.code == 0 and not result.findings("warn")
    slower = changed(
        changed(sweep, "output_throughput", 0.8, concurrency="2"), "tpot", 1.2, input="16", concurrency="1"
    )
    for each in slower["measurements"]:
        if "group" in each["labels"]:
            each["labels"]["group"] = str(3 - int(each["labels"]["group"]))
    result = compare(assay, sweep, slower)
    assert [(f["labels"]["input"], f["labels"]["concurrency"]) for f in result.findings("fail")] == [
        ("8", "2"),
        ("16", "2"),
    ]
    assert [(f["rule"], f["labels"]["figure"]) for f in result.findings("warn")] == [
        ("compare.inference.tpot", "median")
    ]
    assert "(16 in, 3 out, concurrency 2): 80 tokens/s, was 100" in result.messages("fail")
    assert compare(assay, slower, sweep).code == 0
    assay.write("loose.yaml", "rules:\n  - {id: compare.inference.output_throughput, noise: 25, unit: '%'}\n")
    assert compare(assay, sweep, slower, "--profile loose.yaml").code == 0


def test_compare_blames_nothing_for_other_work_or_a_slow_client(assay, sweep):
    slower = changed(sweep, "output_throughput", 0.5)
    other = copy.deepcopy(slower)
    other["scope"]["checks"][0]["settings"]["model"] = "huge"
    result = compare(assay, sweep, other)
    assert result.code == 3 and "model is 'huge', was 'tiny'" in result.messages("missing")
    assay.write("busy.json", json.dumps(changed(slower, "client_lag", 2)))
    assert compare(assay, sweep, assay("judge busy.json --json").report).code == 3


def test_compare_knows_a_file_by_its_contents_and_goodput_by_its_limits(assay, bench):
    def sweep_of(name, prompt, limit=9000):
        assay.write(name, json.dumps({"prompt": prompt}))
        return bench(f"--prompts {name} -c 1 -M 1 -o 2 --goodput ttft:{limit}").report

    first = sweep_of("a.jsonl", "Hello")
    assert not compare(assay, first, sweep_of("b.jsonl", "Hello")).findings("missing", "compare.workload")
    assert "other contents" in compare(assay, first, sweep_of("a.jsonl", "Goodbye")).messages("missing")
    stricter = compare(assay, first, sweep_of("a.jsonl", "Hello", 0.001))
    assert not [each for each in stricter.report["findings"] if each["rule"] == "compare.inference.goodput"]


def test_a_comparison_with_a_warning_does_not_say_that_nothing_got_worse(assay, sweep):
    assert "warnings" in compare(assay, sweep, changed(sweep, "ttft", 40)).report["headline"]


def test_a_stream_that_a_gateway_held_back_meets_no_limit_on_tpot(server, bench):
    server.script = lambda body: [0.5, "".join(healthy(body))]
    result = bench("-i 8 -o 50 -c 1 -M 1 --slo tpot:5")
    assert "inference.unstreamed" in result.rules("warn") and not result.measurements("inference.tpot")
    assert figure(result, "slo_met") == 0


def test_more_cached_tokens_than_the_prompt_has_are_false(server, bench):
    counts = {"completion_tokens": 1, "prompt_tokens": 8, "prompt_tokens_details": {"cached_tokens": 999}}
    server.script = lambda body: [token(reason="length"), event({"choices": [], "usage": counts}), DONE]
    assert "999 cached" in bench("-i 8 -o 1 -c 1 -M 1").messages("missing")


def test_a_server_that_puts_completions_into_a_template_is_told_the_task(server, bench):
    server.script = lambda body: [token(reason="length"), usage(1, len(body["prompt"].split()) + 9), DONE]
    bench("-i 40 -o 1 -c 1 -M 1 --text-prompts")
    assert server.probes and all(each["prompt"].startswith("Continue this list") for each in server.probes)


def test_answers_are_compared_between_runs_and_nodes(assay, sweep):
    late, broken = with_answers(sweep, "{} and so on", "b"), with_answers(sweep, SALAD, "c")
    assert not compare(assay, sweep, late).findings("warn")
    assert compare(assay, sweep, broken).rules("warn") == {"compare.inference.answers_changed"}
    for report in (sweep | {"node": "a"}, late, broken):
        assay.write(f"nodes/{report['node']}.json", json.dumps(report))
    assert [each["subject"] for each in assay("fleet merge nodes --json").findings("warn", "fleet.answers")] == ["c"]
