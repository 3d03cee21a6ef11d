"""What the driver knows of a GPU's health, and the errors of its links: on the stand-in NVML, and in the monitors."""

import gzip
import json

import pytest

HEALTH = "accept --test health --health-settle 0.5s --health-settle-after 0.5s"
LINKS = "accept --test nvlink --devices 0"


@pytest.mark.parametrize(
    "scenario, status, rules",
    [
        ("sram_threshold=0", "fail", {"health.sram_threshold"}),
        ("sram_errors=1 root=0", "fail", {"health.sram_double"}),
        ("sram_errors_ever=5", "warn", {"health.sram_double_lifetime"}),
        ("channel_repair=0", "fail", {"health.repair_pending"}),
        ("tpc_repair=0", "fail", {"health.repair_pending"}),
        ("unrepairable=0", "fail", {"health.unrepairable"}),
        ("no_spares=0", "warn", {"health.no_spare_rows"}),
        ("bad_inforom=0", "warn", {"health.inforom"}),
        ("single_bit=5000", "warn", {"health.ecc_single_earlier"}),
        ("memory_degrees=96", "warn", {"health.memory_temperature"}),
        ("c2c=4", "fail", {"health.c2c_down"}),
        ("c2c=5", "warn", set()),
        ("c2c=5 c2c_listed=10", "fail", {"health.c2c_down"}),
        ("c2c=5 c2c_listed=10 nvlink=5", "fail", set()),  # half of a Grace's links go to each Blackwell
        ("c2c=4 c2c_listed=10 nvlink=5", "fail", {"health.c2c_down"}),
    ],
)
def test_each_flag_of_the_driver_is_judged(node, scenario, status, rules):
    result = node(HEALTH, scenario)
    assert (result.code, result.rules(status)) == (int(status == "fail" and bool(rules)), rules)


@pytest.mark.parametrize("action, advice", [(1, "Reset the GPU"), (2, "Reboot the node"), (9, "Reset the GPU")])
def test_a_recovery_action_fails_and_says_what_to_do(node, action, advice):
    finding = node(HEALTH, f"recovery_action={action}").findings("fail")[0]
    assert finding["rule"] == "health.recovery_action" and finding["action"].startswith(advice)


@pytest.mark.parametrize("profile", ["default", "h100-production-strict"])
def test_what_only_root_may_read_is_not_covered_and_blocks_no_pass(node, profile):
    result = node(f"{HEALTH} --profile {profile}", "root=0")
    assert (result.code, result.messages("warn")) == (0, "")
    assert "only to root" in json.dumps(result.report["coverage"])


def test_an_old_driver_passes_and_each_reading_that_it_lacks_says_why(node, assay):
    result = node(f"{HEALTH} --lib-dir {node.libraries / '535'}")
    assert (result.code, result.messages("warn")) == (0, "")
    for metric in ("sram_threshold", "repair_pending", "unrepairable", "banks_without_spares"):
        (reading,) = result.measurements("health." + metric, phase="before")
        assert "too old" in json.dumps(reading)


@pytest.mark.parametrize(
    "scenario, faults",
    [
        ("fabric=3", None),
        ("fabric=2", None),
        ("fabric=3 fabric_mask=128", None),  # as a healthy B200 answers
        ("fabric=3 fabric_mask=409 fabric_summary=2", "degraded_bandwidth, route_unhealthy, unhealthy"),
        ("fabric=2 fabric_mask=1194", "incorrect_configuration"),
        ("fabric=3 fabric_summary=3", "limited_capacity"),
    ],
)
def test_the_fabrics_mask_is_read_field_by_field_in_each_version(node, scenario, faults):
    result = node("accept --test fabric", scenario)
    assert (result.value("fabric.ready"), result.code) == (1, int(faults is not None))
    assert {f["message"].partition("; ")[2] for f in result.findings("fail")} == ({faults} if faults else set())


@pytest.mark.parametrize(
    "scenario, fails, warns",
    [
        ("nvlink=4", set(), set()),
        ("nvlink=5", set(), set()),
        ("nvlink=3", set(), set()),
        ("nvlink=3 growing_counter=0", {"nvlink.replay_rate"}, {"nvlink.errors"}),
        ("nvlink=3 growing_counter=1", {"nvlink.recoveries"}, set()),
        ("nvlink=3 growing_counter=3", set(), {"nvlink.errors"}),
        ("nvlink=5 growing_field=212", set(), {"nvlink.errors"}),  # DCGM has no limit for discarded packets
        ("nvlink=4 standing_errors=7", {"nvlink.earlier_failures.recovery"}, {"nvlink.earlier_errors"}),
        ("nvlink=4 growing_field=161", {"nvlink.replay_rate"}, {"nvlink.errors"}),
        ("nvlink=4 growing_field=163", set(), {"nvlink.errors"}),
        ("nvlink=4 growing_field=163 growth=1000000", {"nvlink.corruption_rate"}, {"nvlink.errors"}),
        ("nvlink=5 growing_field=221", {"nvlink.uncorrected"}, {"nvlink.errors"}),
        ("nvlink=5 growing_field=213", set(), {"nvlink.retrainings"}),
        ("nvlink=5 growing_field=214", {"nvlink.recoveries"}, set()),
        (f"nvlink=5 effective_ber={0x10C}", set(), set()),  # 1e-12
        (f"nvlink=5 effective_ber={0xB0D}", {"nvlink.bit_error_ratio"}, set()),  # 11e-13
    ],
)
def test_link_errors_have_dcgms_limits(node, scenario, fails, warns):
    result = node(LINKS, scenario)
    assert (result.rules("fail"), result.rules("warn"), result.rules("missing")) == (fails, warns, set())


@pytest.mark.parametrize("mig, fails", [("", {"fabric.ready"}), ("mig=0", set())])
def test_a_gpu_that_waits_for_its_fabric_fails_unless_mig_keeps_it_off(node, mig, fails):
    assert node("accept --test fabric", f"fabric=3 fabric_state=2 {mig}").rules("fail") == fails


def test_a_gpu_that_waits_for_its_fabric_is_given_to_no_job(node, assay):
    command = f"run --lib-dir {node.libraries} --host-root host -- true"
    assert assay(command, ASSAY_STAND_IN="fabric=3").code == 0
    waiting = assay(command, ASSAY_STAND_IN="fabric=3 fabric_state=2")
    assert waiting.code != 0 and "not set up on its NVLink fabric" in waiting.err


@pytest.mark.parametrize(
    "answer, stuck", [("echo READY", 0), ("echo WAITING_FOR_PEERS", 1), ("echo UNAVAILABLE; exit 1", None)]
)
def test_an_imex_daemon_that_runs_must_be_ready(node, answer, stuck):
    node.write("etc/nvidia-imex/nodes_config.cfg", "192.0.2.1\n")
    result = node("accept --test fabric", "fabric=3 c2c=5", PATH=node.tool("nvidia-imex-ctl", answer))
    assert (result.code, result.rules("warn")) == (0, {"fabric.imex"} if stuck else set())
    assert [each.get("value") for each in result.measurements("fabric.imex_stuck")] == [stuck]


@pytest.mark.parametrize("status, broken", [("UP", [0]), ("DEGRADED", [1]), ("down", [1]), ("", [])])
def test_an_imex_domain_is_judged_by_its_own_status_and_not_by_a_nodes(node, status, broken):
    node.write("etc/nvidia-imex/nodes_config.cfg", "192.0.2.1\n")
    domain = f'{{"nodes": {{"0": {{"status": "READY"}}}}, "status": "{status}"}}'
    path = node.tool("nvidia-imex-ctl", f"if [ $1 = -q ]; then echo READY; else echo '{domain}'; fi")
    result = node("accept --test fabric", "fabric=3 c2c=5", PATH=path)
    assert (result.code, result.rules("warn")) == (0, {"fabric.imex_domain"} if any(broken) else set())
    assert [each["value"] for each in result.measurements("fabric.imex_broken")] == broken


@pytest.mark.parametrize("field", [271, 253])
def test_a_long_slowdown_before_the_run_warns(node, field):
    result = node("accept --level quick --test health", f"braked_seconds=3600 brake_field={field}")
    assert result.rules("warn") == {"health.earlier_slowdown"}


def test_a_gpu_in_another_cluster_of_the_fabric_is_named(node):
    (finding,) = node("accept --test inventory", "gpus=4 fabric=3 other_cluster=2").findings("warn")
    assert finding["subject"] == "gpu2" and "fabric_cluster is" in finding["message"]


def test_a_gpu_in_another_clique_of_the_fabric_is_named(node):
    (finding,) = node("accept --test inventory", "gpus=4 fabric=3 other_clique=2").findings("warn")
    assert finding["subject"] == "gpu2" and "fabric_clique is '7', not '2'" in finding["message"]


@pytest.mark.parametrize("xid, code", [(157, 1), (161, 1), (168, 1), (173, 1), (175, 1), (182, 1), (176, 0), (199, 0)])
def test_the_newest_hardware_xids_fail_from_before_the_run(node, xid, code):
    node.kernel_log(f"4,2,2,-;NVRM: Xid (PCI:0018:a0:00): {xid}, pid=1, name=train")
    result = node("accept --test xid")
    assert (result.code, result.rules("warn")) == (code, set() if code else {"xid.earlier_other"})


def test_a_preflight_does_not_read_the_flash_memory(node):
    result = node("accept --level preflight --test health", "bad_inforom=0")
    assert result.measurements("health.recovery_action") and not result.measurements("health.records_corrupt")


def test_a_flood_of_single_bit_errors_fails(assay):
    result = assay("accept --simulate h100x8 --devices 0 --test health,stress --fault ecc-growth@0 --json")
    assert result.rules("fail") == {"health.ecc_single_rate"}


def rejudge(assay, report, metric, value, **labels):
    for each in report["measurements"]:
        if each["metric"] == metric and labels.items() <= each["labels"].items():
            each["value"] = value
    return assay(f"judge {assay.write('edited.json', json.dumps(report))} --json")


def test_pcie_replays_fail_by_their_rate_in_a_long_run(node, assay):
    report = node(HEALTH, "replays=0").report
    assert rejudge(assay, report, "health.pcie_replay_rate", 16).rules("fail") == {"pcie.replays"}
    assert rejudge(assay, report, "health.pcie_replay_rate", 15).code == 0


def test_a_flood_of_link_errors_fails_in_a_report_without_rates(node, assay):
    report = node(LINKS, "nvlink=4").report
    assert rejudge(assay, report, "nvlink.error_growth", 50_000_000, kind="corruption").code == 1


@pytest.mark.parametrize("profile", ["generic", "h100-production-strict"])
def test_a_stored_report_lacks_none_of_the_new_readings(assay, profile):
    assay.write("old.json", gzip.decompress((assay.root / "tests/stored/report-1-node.json.gz").read_bytes()))
    result = assay(f"judge old.json --profile {profile} --json")
    said = json.dumps([result.report["findings"], result.report["coverage"]])
    assert "health.ecc_double" in said
    assert [word for word in ("SRAM", "recovery action", "spare", "C2C", "link_peak", "slot_") if word in said] == []


@pytest.mark.parametrize("fault", ["recovery-action", "sram-threshold", "unrepairable", "fabric-unhealthy", "c2c-down"])
def test_a_gpu_that_its_driver_calls_sick_is_given_to_no_job(assay, fault):
    result = assay(f"run --simulate gb200x4 --fault {fault}@0 -- printenv CUDA_VISIBLE_DEVICES")
    healthy = assay("run --simulate gb200x4 -- printenv CUDA_VISIBLE_DEVICES")
    assert result.code == 0 and result.out.startswith("GPU-") and result.out != healthy.out


def test_top_shows_the_flags(assay):
    faults = "--fault recovery-action@0 --fault fabric-unhealthy@1"
    first, second, *_ = assay(f"top --simulate b200x8 {faults} --json").report["devices"]
    assert (first["recovery_action"], first["fabric_faults"]) == (1, [])
    assert (second["recovery_action"], second["fabric_faults"]) == (0, ["route_unhealthy", "unhealthy"])


def test_links_that_are_all_at_half_speed_fail(node):
    assert node("accept --test nvlink", "gpus=8 nvlink=4 link_mbps=13281").rules("fail") == {"nvlink.speed"}
