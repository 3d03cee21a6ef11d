"""The silicon screen on simulated GPUs, and its NVIDIA host code on the stand-in driver."""

import re

import pytest

BENCH = "bench silicon --simulate h100x8 --devices 2,3"


def phases(result, metric="silicon.errors"):
    return [each["labels"]["phase"] for each in result.measurements(metric, "gpu2")]


@pytest.mark.parametrize("level, expected", [("quick", ["cold"]), ("standard", ["cold", "hot"])])
def test_every_level_screens_cold_and_a_stress_is_followed_by_a_hot_screen(assay, level, expected):
    result = assay(f"accept --simulate h100x8 --devices 2 --level {level} --json")
    assert (result.code, phases(result)) == (0, expected)
    temperatures = [result.value("silicon.temperature", "gpu2", phase=phase) for phase in expected]
    assert temperatures == sorted(set(temperatures))


def test_a_failure_names_all_that_a_vendor_asks_for_and_its_command_replays_it(assay):
    result = assay(f"{BENCH} --fault bad-sm@3 --json")
    (finding,) = result.findings("fail")
    seed = int(result.value("silicon.seed", "gpu3"))
    assert (result.code, finding["subject"]) == (1, "gpu3")
    assert f"SM 77, fp32, lane 13, scheduler 2, bit 3, seed {seed}, in 60 of 60 passes, repeated" in finding["message"]
    assert result.report["inventory"]["devices"][3]["serial"] in finding["message"]
    replay = re.search("replay it with: assay (.*)", finding["message"])[1]
    (again,) = assay(f"{replay} --simulate h100x8 --fault bad-sm@3 --json").findings("fail")
    assert again["subject"] == "gpu3" and f"bit 3, seed {seed}, in 1 of 1 passes" in again["message"]


@pytest.mark.parametrize("profile, code", [("generic", 0), ("h100-sxm", 1)])
def test_a_slow_sm_is_named_and_fails_where_the_model_was_measured(assay, profile, code):
    result = assay(f"{BENCH} --fault slow-sm@3 --profile {profile} --json")
    assert result.code == code and result.subjects("warn") == {"gpu3"} and "SM 77, fp32" in result.messages("warn")


def test_a_loss_of_work_a_cycle_fails_a_lone_h100(assay):
    result = assay("bench silicon --simulate h100x8 --devices 3 --fault slow-compute@3 --json")
    assert (result.rules("fail"), result.rules("warn")) == ({"silicon.tensor_rate"}, {"silicon.tensor_rate_low"})


def test_a_given_seed_is_recorded_and_the_next_screen_takes_seeds_that_can_be_given_too(assay):
    result = assay(f"{BENCH} --seed 1000000000 --passes 1 --duration 1s --json")
    assert [result.value("silicon.seed", "gpu2", phase=phase) for phase in ("cold", "after-burn")] == [10**9, 1]


def test_the_burn_holds_full_power_between_two_screens(assay):
    result = assay(f"{BENCH} --duration 10s --json")
    assert (result.code, sorted(phases(result))) == (0, ["after-burn", "burn", "cold"])
    assert result.value("silicon.power", "gpu2") > 690
    broken = assay(f"{BENCH} --duration 1s --fault bitflip@2 --json")
    assert (broken.rules("fail"), broken.subjects("fail")) == ({"silicon.memory_errors"}, {"gpu2"})


def test_a_gpu_that_lacks_a_unit_passes_and_says_so(assay):
    result = assay("bench silicon --simulate a100x8 --devices 0")
    assert result.code == 0 and "convert-fp8" in result.out


def test_the_page_marks_the_sm_and_the_unit(assay):
    assay(f"{BENCH} --fault bad-sm@3 --output page.html")
    page = (assay.folder / "page.html").read_text()
    assert page.count('<svg class="units"') == 2
    assert re.findall(r'<rect class="(\w+)"[^>]*><title>(.*?)<', page) == [("wrong", "SM 77, fp32")]


@pytest.mark.parametrize(
    "scenario, code, words",
    [("", 0, ""), ("wrong_sm=77", 1, "SM 77, ex2, lane 13"), ("absent_sm=5", 3, "131 of 132 SMs")],
)
def test_the_nvidia_backend_reads_what_each_block_reports(node, scenario, code, words):
    result = node("bench silicon --devices 0 --passes 1 --json", scenario)
    assert result.code == code and words in result.messages("fail") + result.messages("missing")
