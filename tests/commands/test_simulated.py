"""Acceptance of simulated nodes: healthy ones pass, and each fault is found and pinned on its GPU."""

import pytest

NODES = {"h100x8": "h100-sxm", "a100x8": "a100-sxm-80gb", "rtx4090x1": "rtx-4090"}

FAULTS = {
    "lost": "inventory.completed",
    "hang": "pcie.completed",
    "xid79": "xid.run",
    "ecc-dbe": "health.ecc_double",
    "remap-pending": "health.remap_pending",
    "pcie-x8": "pcie.width",
    "hot": "health.clock_events",
    "power-brake": "compute.clock_events",
    "slow-compute": "compute.siblings",
    "slow-hbm": "copy.memory_siblings",
    "bitflip": "memory.errors",
    "wrong-math": "compute.errors",
}


@pytest.mark.parametrize("level", ["quick", "standard", "full"])
@pytest.mark.parametrize("name", NODES)
def test_a_healthy_node_passes_without_a_warning(assay, name, level):
    result = assay(f"accept --simulate {name} --level {level} --json")
    assert (result.code, result.report["verdict"], result.report["profile"]) == (0, "PASS", NODES[name])
    assert result.report["simulated"] and not result.report["partial"]
    assert result.rules("warn") == ({"dcgm.completed"} if (name, level) == ("rtx4090x1", "full") else set())


@pytest.mark.parametrize("name", NODES)
def test_a_healthy_node_passes_the_derived_floors(assay, name):
    assert assay(f"accept --simulate {name} --profile generic").code == 0


@pytest.mark.parametrize("level", ["quick", "standard"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_fails_the_node_and_blames_its_gpu_alone(assay, fault, level):
    result = assay(f"accept --simulate h100x8 --level {level} --fault {fault}@3 --json")
    assert (result.code, result.subjects("fail")) == (1, {"gpu3"})
    assert FAULTS[fault] in result.rules("fail")
    assert result.subjects("missing") | result.subjects("warn") <= {"gpu3", "node"}
    assert all(f["action"] and f["reproduce"] for f in result.findings("fail"))


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_fails_a_lone_gpu(assay, fault):
    result = assay(f"accept --simulate rtx4090x1 --fault {fault}@0 --json")
    assert (result.code, result.subjects("fail")) == (1, {"gpu0"})


@pytest.mark.parametrize("fault", FAULTS)
def test_the_command_beside_a_failure_reproduces_it(assay, fault):
    first = assay(f"accept --simulate h100x8 --level quick --fault {fault}@5 --json")
    finding = first.findings("fail", FAULTS[fault])[0]
    again = assay(finding["reproduce"].removeprefix("assay ") + " --json")
    assert finding["rule"] in again.rules("fail") and again.subjects("fail") == {"gpu5"}


def test_a_memory_error_comes_with_its_address_and_bit(assay):
    (finding,) = assay("bench memory --simulate h100x8 --fault bitflip@1 --json").findings("fail")
    assert "address 0x" in finding["message"] and "bit 17" in finding["message"]


def test_the_stress_catches_a_gpu_that_is_wrong_the_same_way_each_time(assay):
    result = assay("bench stress --simulate h100x8 --fault wrong-math@2 --json")
    assert result.value("stress.errors", "gpu2", method="repeat") == 0
    assert result.value("stress.errors", "gpu2", method="exact") > 1000
    assert result.rules("fail") == {"stress.errors", "stress.agreement"}


def test_the_stress_catches_a_rare_flip(assay):
    result = assay("bench stress --simulate h100x8 --fault bitflip@2 --json")
    assert result.value("stress.errors", "gpu2", method="repeat") > 0
    assert result.subjects("fail") == {"gpu2"}


def test_two_gpus_that_disagree_do_not_blame_the_healthy_one(assay):
    result = assay("bench stress --simulate h100x8 --devices 1,2 --fault wrong-math@2 --json")
    assert result.subjects("fail") == {"gpu2"}


def test_a_stress_shorter_than_one_product_still_verifies_one(assay):
    result = assay("bench stress --simulate rtx4090x1 --precision fp64 --size 16384 --duration 1s --json")
    assert result.value("stress.tflops", phase="steady") > 0
    assert result.value("stress.errors", method="exact") == 0
    assert result.code == 3 and result.rules("missing") == {"stress.jitter"}


@pytest.mark.parametrize("seconds, code", [(0.1, 3), (1, 3), (2, 3), (5, 0), (10, 0)])
def test_a_short_stress_never_fails_a_healthy_node_and_is_never_hidden(assay, seconds, code):
    result = assay(f"accept --simulate h100x8 --test stress --stress-duration {seconds}s --json")
    assert (
        result.code == code
        and f"CHANGED from the level's settings: stress duration {seconds}s" in result.report["notices"]
    )


def test_speeds_that_no_limit_fits_are_said_to_be_unjudged(assay):
    result = assay("bench compute --simulate h100x8 --size 2048 --fault slow-compute@1 --json")
    assert result.rules("warn") == {"compute.unjudged"}


@pytest.mark.parametrize(
    "command",
    [
        "accept --simulate h100x8 --devices 0 --test stress --stress-size 2048",
        "bench stress --simulate rtx4090x1 --size 4096 --duration 20s",
    ],
)
def test_a_lone_stress_that_no_floor_fits_says_so(assay, command):
    result = assay(command + " --fault slow-compute@0 --json")
    assert "stress.unjudged" in result.rules("warn")
    assert [each["extent"] for each in result.report["coverage"] if each["term"] == "Stress"] == ["partly"]


def test_the_stress_samples_each_second_under_load(assay):
    result = assay("bench stress --simulate h100x8 --duration 90s --warmup 10s --json")
    assert [len(m["samples"]) for m in result.measurements("stress.power", "gpu0")] == [10, 79]
    clocks = result.measurements("stress.clock", "gpu0", phase="steady")[0]["samples"]
    assert max(clocks) < 1.1 * min(clocks)
    assert result.value("stress.clock_event", reason="power_cap") > 75


def test_a_power_target_is_held_below_the_cap_and_reported(assay):
    result = assay("accept --simulate h100x8 --target-power 660 --json")
    assert result.code == 0 and any("limited to 660 W" in notice for notice in result.report["notices"])
    assert 630 <= result.value("stress.power", phase="steady") <= 680
    assert sum(m["value"] for m in result.measurements("stress.clock_event")) == 0


def test_a_pulsed_stress_works_half_the_time(assay):
    def products(flags):
        result = assay(f"bench stress --simulate h100x8 --duration 20s {flags} --json")
        assert result.code == 0
        return int(result.measurements("stress.errors", "gpu0", method="exact")[0]["detail"].split()[2])

    assert products("--pulse") / products("") == pytest.approx(0.5, abs=0.03)


def test_a_rotation_verifies_each_precision_that_the_chip_has(assay):
    result = assay("bench stress --simulate a100x8 --precision all --json")
    verified = {m["labels"]["precision"] for m in result.measurements("stress.errors")}
    assert result.code == 0 and verified == {"fp64", "fp32", "tf32", "fp16", "bf16", "int8"}


def test_a_precision_that_the_chip_lacks_is_not_applicable(assay):
    result = assay("accept --simulate a100x8 --level quick --json")
    assert all(m["applicable"] is False for m in result.measurements("compute.tflops", precision="fp8"))
    assert result.measurements("compute.tflops", precision="fp8") and result.code == 0


def test_a_busy_gpu_is_left_alone_unless_forced(assay):
    command = "accept --simulate h100x8 --level quick --fault busy@4 --json"
    result = assay(command)
    assert (result.code, result.subjects("missing")) == (3, {"gpu4"})
    assert "--force" in result.messages("missing") and not result.measurements("copy.time", "gpu4")
    assert assay(command + " --force").code == 0


def test_every_copy_keeps_its_time(assay):
    result = assay("bench copy --simulate h100x8 --direction h2d --engine ce --iterations 70 --json")
    for mode in ("alone", "together"):
        (times,) = result.measurements("copy.time", "gpu7", mode=mode)
        assert len(times["samples"]) == len(times["times"]) == times["distribution"]["count"] == 70


def test_the_strict_contract_fails_a_healthy_node_and_says_why(assay):
    result = assay("accept --simulate h100x8 --level full --profile h100-production-strict --json")
    assert result.rules("fail") == {"stress.no_power_cap", "stress.temperature_spread", "nccl.all_reduce_small"}
    assert all("Healthy" in f["note"] for f in result.findings("fail"))
    assert {rule for rule in result.rules("missing") if not rule.startswith("rdma.")} == {"memory.growth_24h"}
    assert result.findings("pass", "copy.host.h2d")[0]["defined_in"] == "h100-sxm"


def test_a_short_stress_is_missing_evidence_under_the_strict_contract(assay):
    result = assay("accept --simulate h100x8 --profile h100-production-strict --json")
    assert "stress.duration" in result.rules("missing")


def test_identities_derive_from_the_node_name(assay):
    def uuids(name):
        return [
            d["uuid"] for d in assay(f"info --simulate h100x8 --node-name {name} --json").report["inventory"]["devices"]
        ]

    assert uuids("a") == uuids("a") and len(set(uuids("a") + uuids("b"))) == 16


@pytest.mark.parametrize("name", ["ascend910bx8", "l40sx8"])
def test_a_node_without_rails_lacks_no_evidence_of_them(assay, name):
    result = assay(f"accept --simulate {name} --level full --json")
    assert {each["outcome"] for each in result.report["results"] if each["check"] == "rails"} == {"not applicable"}
    assert result.code == 0
