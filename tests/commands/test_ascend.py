import pytest
from monitoring import Scenario
from waiting import wait_until

SMALL = (
    "--copy-size 16MiB --copy-device-size 1MiB --copy-iterations 2 --peer-size 16MiB --peer-iterations 1 "
    "--jitter-size 1MiB --jitter-iterations 20 --health-settle 0.5s --health-settle-after 0.5s"
)


@pytest.fixture
def npus(node):
    """Stand-in libraries, and the PCIe links of four devices."""
    node.libraries /= "ascend"

    def plug(npu, width=16):
        files = {
            "vendor": "0x19e5",
            "device": "0xd802",
            "class": "0x120000",
            "max_link_width": 16,
            "current_link_width": width,
        }
        for name, value in (files | dict.fromkeys(["max_link_speed", "current_link_speed"], "32.0 GT/s PCIe")).items():
            node.write(f"sys/bus/pci/devices/0018:a{npu}:00.0/{name}", f"{value}\n")

    node.plug = plug
    plug(0)
    plug(1)
    return node


def extents(result):
    return {term["term"]: term for term in result.report["coverage"]}


def test_the_simulated_node_passes_and_says_what_is_not_covered(assay):
    result = assay("accept --simulate ascend910bx8 --level full --json --output report.json")
    assert (result.code, result.report["profile"], result.rules("warn")) == (0, "ascend-910b", set())
    for term in ("Compute", "Stress", "NCCL", "Training"):
        assert extents(result)[term]["extent"] == "not covered"
        assert "not covered on this vendor" in extents(result)[term]["gaps"]
    text = assay("report report.json").out
    assert "compute, stress" in text.splitlines()[0] and "not covered on this vendor" in text.splitlines()[0]
    for name in ("text", "json", "md", "junit"):
        assert "not yet run on real hardware" in assay(f"report report.json --format {name}").out
    for command in (
        "bench compute",
        "accept --test stress",
        "bench copy --engine kernel",
        "bench peer --engine kernel",
    ):
        assert assay(command + " --simulate ascend910bx8").code == 3
    assert assay("accept --simulate ascend910bx8 --fault wrong-math@0").code == 2


@pytest.mark.parametrize("fault", ["p2p-jitter", "slow-p2p", "lost", "hang", "ecc-dbe", "pcie-x8", "hot", "slow-hbm"])
def test_a_simulated_fault_fails_its_npu(assay, fault):
    result = assay(f"accept --simulate ascend910bx8 --json --fault {fault}@3")
    assert result.code == 1
    assert all("npu3" in subject for subject in result.subjects("fail"))


def test_cards_chips_and_logical_ids_stay_apart(npus):
    devices = npus("info", "npus=3").report["inventory"]["devices"]
    assert [[each["facts"][key] for key in ("card", "chip", "logical_id")] for each in devices] == [
        ["3", "0", "2"],
        ["3", "1", "1"],
        ["5", "0", "0"],
    ]
    assert [devices[2][key] for key in ("subject", "pci_address", "serial", "model")] == [
        "npu2",
        "0018:a2:00.0",
        "10232",
        "Ascend 910B3",
    ]
    for visible, selected in (
        ("0,1", [False, True, True]),
        ("1,0,2", [False, True, False]),
        ("2,x,0", [True, False, False]),
    ):
        devices = npus("info", "npus=3", ASCEND_RT_VISIBLE_DEVICES=visible).report["inventory"]["devices"]
        assert [each["selected"] for each in devices] == selected


def test_a_healthy_node_passes_with_its_units_right(npus):
    npus.assay.write("small.yaml", "extends: default\nrules: [{id: copy.memory_siblings, enabled: false}]\n")
    result = npus(f"accept {SMALL} --profile small.yaml")
    assert result.code == 0, result.messages("missing") + result.messages("fail") + result.err
    assert result.value("health.idle_power", "npu0", phase="before") == 93.5
    assert result.value("inventory.memory", "npu1") == 65536
    assert result.value("pcie.generation", "npu1") == 5
    assert result.value("peer.bandwidth", "npu0->npu1", access="write", ways="one", link="direct") == pytest.approx(
        20, rel=0.01
    )
    assert result.value("peer.bandwidth", "npu1->npu0", access="read", ways="both") == pytest.approx(40, rel=0.01)
    assert any("not yet run on real hardware" in notice for notice in result.report["notices"])


@pytest.mark.parametrize(
    ("scenario", "code", "words"),
    [
        ("alarm_on=1 alarm=2", 1, "Error 80E01801: a made-up memory fault"),
        ("alarm_on=1 alarm=1", 0, "Error 80E01801"),
        ("double_bit=1", 1, "double-bit"),
        ("lost=1", 1, "the device is gone"),
        ("marker=1", 3, "cannot be"),
        ("init_error=8002", 3, "HwHiAiUser"),
        ("init_error=8020", 3, "another container"),
        ("codes_error=8013", 3, "privileged container"),
    ],
)
def test_health(npus, scenario, code, words):
    result = npus("accept --test health --health-settle 0.5s --health-settle-after 0.5s", scenario)
    assert result.code == code
    assert words in result.messages({0: "warn", 1: "fail", 3: "missing"}[code])
    assert result.subjects("fail") <= {"npu1"}


@pytest.mark.parametrize(
    ("scenario", "code", "words"),
    [
        ("flip=1", 1, "copied wrongly"),
        ("drop=1", 1, "copied wrongly"),
        ("error_on=1 error=507046", 1, "hung"),
        ("error_on=1 error=507056", 1, "faulted"),
        ("error_on=1 error=507013", 1, "faulted"),
        ("error_on=1 error=507000", 3, "error 507000: EE9999: made up)"),
        ("denied=1", 3, "/dev/davinci"),
        ("peers=0", 3, "no peer access"),
        ("busy=1", 3, "in use"),
    ],
)
def test_copies_that_go_wrong(npus, scenario, code, words):
    result = npus("bench copy --src 0 --dst 1 --size 64KiB --iterations 50", scenario)
    assert (result.code, words in result.messages("fail" if code == 1 else "missing")) == (code, True), result.out


def test_a_planted_period_is_found_in_20000_copies(npus):
    result = npus("bench copy --src 0 --dst 1 --size 256KiB --iterations 20000 --bidirectional", "jitter=1 pcie=1")
    assert result.value("jitter.period", "npu0->npu1", side="forward") == 50
    assert result.value("jitter.outliers", "npu0->npu1", side="reverse") == 400
    assert len(result.measurements("jitter.time")[0]["samples"]) == 20000


def test_a_narrow_link_fails_and_a_device_off_the_drivers_list_is_lost(npus):
    npus.plug(1, width=8)
    npus.plug(2)
    result = npus("accept --test pcie --pcie-wait 0s")
    assert {(each["subject"], each["rule"]) for each in result.findings("fail")} >= {("npu1", "pcie.width")}
    assert "npu2" in result.subjects("fail")
    npus.write(".dockerenv", "")
    assert "npu2" not in npus("accept --test pcie --pcie-wait 0s").subjects("fail")


def test_a_kunpengs_compression_engine_is_no_npu(npus):
    for name, value in {"vendor": "0x19e5", "device": "0xa250", "class": "0x120000"}.items():
        npus.write(f"sys/bus/pci/devices/0000:75:00.0/{name}", value + "\n")
    assert npus("accept --test pcie --pcie-wait 0s").code == 0


def test_a_card_without_a_number_fails_alone(npus):
    npus.plug(2)
    result = npus("accept --test pcie --pcie-wait 0s", "npus=3 silent_card=5")
    assert (result.code, len(result.subjects("fail"))) == (1, 1)
    assert result.value("xid.events", "npu1", period="earlier", **{"class": "hardware"}) == 0
    (lost,) = [each for each in result.report["inventory"]["devices"] if each["subject"] in result.subjects("fail")]
    assert lost["pci_address"] == "0018:a2:00.0"
    npus.write(".dockerenv", "")
    assert npus("accept --test pcie --pcie-wait 0s", "npus=3 silent_card=5").code == 3


def test_each_library_is_needed_on_its_own(npus, assay):
    alone = assay.folder / "dcmi-alone"
    alone.mkdir()
    (alone / "libdcmi.so").symlink_to(npus.libraries / "libdcmi.so")
    assert npus("doctor").code == 0
    npus.libraries = alone
    (npu, _) = npus("top", "busy=0").report["devices"]
    assert (npu["utilization_percent"], npu["power_watts"], len(npu["processes"])) == (87, 93.5, 32)
    assert (npu["processes"][0]["memory_bytes"], npu["processes"][0]["sm_percent"]) == (2**33, None)
    doctor = npus("doctor")
    assert (doctor.code, "set_env.sh" in doctor.messages("missing")) == (3, True)
    assert "install the Ascend driver" in assay("doctor --vendor ascend").out


def test_a_soak_keeps_an_alarm_that_passes(npus, assay):
    scenario = Scenario(assay, "")
    soak = npus.start("soak --duration 4s --journal j.db", scenario.setting)
    wait_until(lambda: "soak.alarm" in assay("report j.db --format json").out)
    scenario.set("alarm_on=1 alarm=3")
    wait_until(lambda: assay("report j.db").code == 1)
    scenario.set("")
    result = assay.finish(soak)
    assert (result.subjects("fail"), result.rules("fail"), result.rules("missing")) == (
        {"npu1"},
        {"soak.alarm", "soak.xids"},
        set(),
    )
