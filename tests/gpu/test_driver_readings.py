"""What the driver knows of this machine's first GPU, which must be healthy and free. nvidia-smi is the witness."""

import subprocess
from xml.etree import ElementTree

import pytest

CHECKS = "accept --devices 0 --level quick --json --test inventory,health"

# Each flag, and the elements of `nvidia-smi -q -x` that say the same.
FLAGS = {
    "health.recovery_action": ["gpu_recovery_action"],
    "health.sram_threshold": ["sram_threshold_exceeded"],
    "health.repair_pending": ["channel_repair_pending", "tpc_repair_pending"],
    "health.unrepairable": ["unrepairable_memory"],
}
COUNTS = {
    "health.sram_double": ["volatile/sram_uncorrectable_parity", "volatile/sram_uncorrectable_secded"],
    "health.sram_double_lifetime": ["aggregate/sram_uncorrectable_parity", "aggregate/sram_uncorrectable_secded"],
    "health.banks_without_spares": ["row_remapper_histogram_none"],
    "health.banks_low_on_spares": ["row_remapper_histogram_low"],
}
OTHERS = [
    "health.slowdown_time",
    "health.records_corrupt",
    "health.host_links_down",
    "health.host_link_errors",
    "inventory.host_link_peak",
]


def nvidia_smi(*words):
    return subprocess.run(["nvidia-smi", *words, "-i", "0"], capture_output=True, text=True, check=False).stdout


@pytest.fixture
def witness():
    """Returns the first word of each element that nvidia-smi has an answer for."""
    gpu = ElementTree.fromstring(nvidia_smi("-q", "-x")).find("gpu")

    def words(*paths):
        texts = [gpu.findtext(f".//{path}", "").strip() for path in paths]
        return [text.split()[0] for text in texts if text not in ("", "N/A")]

    return words


def last(result, metric):
    return result.measurements(metric, "gpu0")[-1]


def test_each_reading_answers_or_says_why_not_and_the_gpu_passes(assay):
    result = assay(CHECKS)
    assert (result.code, result.messages("warn")) == (0, "")
    for metric in [*FLAGS, *COUNTS, *OTHERS]:
        reading = last(result, metric)
        print(metric, reading.get("value", reading.get("absent")))
        assert ("value" in reading) != bool(reading.get("absent")), metric
        assert "NVML says" not in reading.get("absent", ""), f"{metric}: the driver refuses the question"


def test_the_readings_are_those_of_nvidia_smi(assay, witness):
    result = assay(CHECKS)
    for metric, paths in (FLAGS | COUNTS).items():
        said, reading = witness(*paths), last(result, metric)
        if "value" not in reading:
            # nvidia-smi has private calls for what NVML keeps from users, or offers only from a later version.
            excused = "only to root" in reading["absent"] or metric == "health.unrepairable"
            assert not said or excused, f"{metric}: {reading['absent']}, but nvidia-smi says {said}"
        elif metric in FLAGS:
            assert (reading["value"] > 0) == any(word not in ("No", "None") for word in said), metric
        else:
            assert reading["value"] == sum(map(int, said)), metric
    slowed = witness("clocks_event_reasons_counters_hw_therm_slowdown", "clocks_event_reasons_counters_hw_power_brake")
    assert not slowed or last(result, "health.slowdown_time")["value"] == pytest.approx(sum(map(int, slowed)) / 1e6)
    assert ("value" in last(result, "health.host_links_down")) == (witness("c2c_mode") == ["Enabled"])


def test_the_fabric_is_as_nvidia_smi_sees_it(assay, witness):
    result = assay(CHECKS + ",fabric")
    assert not result.findings("fail")
    assert last(result, "fabric.ready").get("value") == (1 if witness("fabric/state") else None)
    has_health = witness("health/summary", "health/bandwidth", "health/access_timeout_recovery")
    assert last(result, "fabric.faults").get("value") == (0 if has_health else None)


def test_the_links_are_those_of_nvidia_smi(assay):
    rates = [float(line.split()[-2]) for line in nvidia_smi("nvlink", "-s").splitlines() if line.endswith("GB/s")]
    result = assay(CHECKS + ",nvlink")
    assert not result.findings("fail")
    if not rates:
        assert not result.measurements("nvlink.up")
        return
    assert result.code == 0 and last(result, "nvlink.up")["value"] == len(rates)
    assert last(result, "nvlink.speed")["value"] == pytest.approx(min(rates), abs=0.01)
    assert [each["value"] for each in result.measurements("nvlink.error_growth")] == [0, 0, 0]


def test_the_sampler_has_the_readings_of_accept(assay):
    device = assay("top --json").report["devices"][0]
    assert device["recovery_action"] == last(assay(CHECKS), "health.recovery_action").get("value")
    assert not device["fabric_faults"]
