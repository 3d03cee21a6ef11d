"""Boards, bridges and slots are known by their wiring, floors follow from the links, and a sick majority is sick."""

import json

import pytest


@pytest.mark.parametrize(
    "name, profile", [("h100x4", "h100-sxm"), ("b200x8", "b200"), ("gb200x4", "b200"), ("l40sx8", "l40s")]
)
def test_a_healthy_node_passes_without_a_warning(assay, name, profile):
    result = assay(f"accept --simulate {name} --json")
    assert (result.code, result.report["profile"], result.messages("warn")) == (0, profile, "")
    assert ({"peer.links", "nccl.links"} <= result.rules("pass")) == (name != "l40sx8")


@pytest.mark.parametrize("name, links", [("h100x4", 6), ("h100x8", 18)])
def test_floors_follow_from_the_links_between_the_ranks(assay, name, links):
    command = f"accept --simulate {name} --test peer,nccl --devices 0,1 --profile generic --json"
    healthy = assay(command)
    assert healthy.code == 0
    assert healthy.value("peer.link_peak", "gpu0->gpu1") == pytest.approx(links * 26.562)
    assert healthy.value("nccl.link_peak", "node") == pytest.approx(links * 26.562)
    slow = assay(command + " --fault slow-p2p@0 --fault slow-nccl@0")
    assert slow.rules("fail") == {"peer.links", "nccl.links_few_ranks"}


@pytest.mark.parametrize(
    "flags, peak, warns", [("0", 50, False), ("0,1", 100, False), ("0-7 --fault slow-nccl@0", 400, True)]
)
def test_two_nodes_get_the_floor_of_their_rails(assay, free_port, flags, peak, warns):
    command = f"bench nccl --simulate h100x8 --nodes 2 --rendezvous 127.0.0.1:{free_port} --devices {flags} --json"
    command += " --operation all_reduce --size 256M"
    started = [assay.start(f"{command} --node-rank {rank} --node-name n{rank}", ASSAY_TOKEN="x") for rank in (1, 0)]
    for result in map(assay.finish, started):
        assert result.value("nccl.link_peak", "node") == peak
        assert "nccl.links_two_nodes" in result.rules("warn" if warns else "pass")


@pytest.mark.parametrize(
    "model, gpus, usual, odd, rule",
    [
        ("H100 80GB HBM3", 4, 130, 130, None),
        ("A100-SXM4-80GB", 4, 93.5, 93.5, None),
        ("H100 80GB HBM3", 4, 80, 80, "peer.links"),
        ("H100 80GB HBM3", 4, 130, 390, "peer.floor"),  # only switches allow the one fast pair
        ("H100 80GB HBM3", 8, 130, 130, "peer.floor"),
    ],
)
def test_an_imported_board_of_four_gets_the_floor_of_its_links(assay, model, gpus, usual, odd, rule):
    lines = ["nvbandwidth Version: v0.8", *(f"Device {n}: NVIDIA {model} (00000000:{n}8:00)" for n in range(gpus))]
    lines += ["Running device_to_device_memcpy_read_ce.", "memcpy CE GPU(row) -> GPU(column) bandwidth (GB/s)"]
    lines.append("    " + "    ".join(map(str, range(gpus))))
    for row in range(gpus):
        cells = ("N/A" if row == to else f"{odd if row + to == 1 else usual:.2f}" for to in range(gpus))
        lines.append(f" {row}    " + "    ".join(cells))
    assay.write("peers.txt", "\n".join([*lines, "", "SUM device_to_device_memcpy_read_ce 1.00", ""]))
    result = assay("import peers.txt --json")
    assert (result.code, result.rules("fail") & {"peer.links", "peer.floor"}) == ((1, {rule}) if rule else (0, set()))


def on(fault, gpus):
    return " ".join(f"--fault {fault}@{gpu}" for gpu in range(gpus))


def test_a_board_whose_gpus_are_all_slow_fails_under_generic(assay):
    result = assay(f"accept --simulate gb200x4 --test peer,nccl --profile generic {on('slow-p2p', 4)} --json")
    assert result.rules("fail") == {"peer.links", "nccl.links"}


@pytest.mark.parametrize("sick", [5, 7, 8])
def test_a_sick_majority_sets_no_standard(assay, sick):
    result = assay(
        f"bench compute --simulate h100x8 --precision bf16 --profile generic {on('slow-compute', sick)} --json"
    )
    assert result.subjects("fail") == ({f"gpu{gpu}" for gpu in range(sick)} if sick < 8 else set())
    assert len({f["subject"] for f in result.findings("warn", "compute.tensor_cores")}) == sick


@pytest.mark.parametrize("luck, code", [(1.3, 0), (2, 1)])
def test_one_lucky_gpu_fails_no_other(assay, luck, code):
    report = assay("bench compute --simulate h100x4 --precision bf16 --json").report
    for each in report["measurements"]:
        if (each["metric"], each["subject"]) == ("compute.tflops", "gpu2"):
            each["value"] *= luck
    assert assay(f"judge {assay.write('edited.json', json.dumps(report))}").code == code


def bare_metal(node, gpus):
    node.write("proc/cpuinfo", "flags : fpu\n")
    node.plug(range(gpus))


@pytest.mark.parametrize(
    "model, gpus, scenario, holds",
    [
        ("NVIDIA X9000", 7, "nvlink=5 far_end=2", 8),
        ("NVIDIA X9000", 4, "nvlink=5 far_end=2", 8),
        ("NVIDIA X9000", 3, "nvlink=5 far_end=2 c2c=5", 4),
        ("NVIDIA X9000", 4, "nvlink=5 far_end=2 c2c=5", None),
        ("NVIDIA X9000", 6, "nvlink=4 far_end=0", None),
        ("NVIDIA H20-3e", 7, "", 8),
        ("NVIDIA GB200", 3, "", 4),
        ("NVIDIA H200", 4, "nvlink=4 far_end=0", None),
        ("NVIDIA H200", 2, "nvlink=4 far_end=0", 4),
        ("NVIDIA H200", 2, "", None),
        ("NVIDIA H200 NVL", 2, "nvlink=4 far_end=0", None),
    ],
)
def test_a_board_is_known_by_its_wiring_and_must_be_full(node, model, gpus, scenario, holds):
    bare_metal(node, gpus)
    result = node("accept --test inventory", f"gpus={gpus} {scenario}", ASSAY_STAND_IN_MODEL=model)
    assert [f["message"].partition("; ")[2] for f in result.findings("fail")] == (
        [f"the baseboard holds {holds}, {gpus} present"] if holds else []
    )


def test_seven_cards_warn_unless_seven_are_expected(node):
    assert node("accept --test inventory", "gpus=7 unknown_model=1").rules("warn") == {"inventory.odd_count"}
    assert node("accept --test inventory --expect-gpus 7", "gpus=7 unknown_model=1").rules("warn") == set()


def test_links_that_the_driver_leaves_out_on_every_gpu_are_down(node):
    scenario = "gpus=4 nvlink=5 far_end=2 c2c=5 listed_links=16 link_mbps=53125"
    result = node("accept --test nvlink --profile generic", scenario, ASSAY_STAND_IN_MODEL="NVIDIA GB300")
    assert (result.rules("fail"), len(result.subjects("fail"))) == ({"nvlink.down"}, 4)


@pytest.mark.parametrize("dead", [2, 6])
def test_bridged_cards_whose_links_are_all_dead_are_named(node, dead):
    result = node("accept --test nvlink", f"gpus=8 unknown_model=1 nvlink=4 far_end=0 unbridged={dead}")
    assert (result.rules("warn"), result.subjects("warn")) == ({"nvlink.siblings"}, {f"gpu{n}" for n in range(dead)})
    assert not result.findings("missing")


def test_bridged_cards_get_the_floor_of_their_bridge(node):
    result = node("bench peer --size 64K --iterations 1", "gpus=2 unknown_model=1 nvlink=4 far_end=0 listed_links=12")
    assert result.value("peer.link_peak", "gpu0->gpu1") == pytest.approx(12 * 26.562)


def test_mig_switches_links_off_without_a_fault(node):
    assert not node("accept --test nvlink", "gpus=8 nvlink=4 links_down=1 mig=1").findings("fail")


@pytest.mark.parametrize("far_end, code", [(0, 0), (2, 1)])
def test_mig_on_one_gpu_excuses_the_links_of_others_only_without_switches(node, far_end, code):
    bare_metal(node, 4)
    result = node("accept --test nvlink --devices 0", f"gpus=4 nvlink=4 far_end={far_end} links_up=12 mig=1")
    assert ("nvlink.down" in result.rules("fail")) == bool(code)


@pytest.mark.parametrize("up, fails", [(8, set()), (7, {"nvlink.down"})])
def test_a_module_needs_only_the_links_that_it_has_wired(node, up, fails):
    scenario = f"gpus=8 nvlink=4 far_end=2 links_up={up}"
    assert node("accept --test nvlink --devices 0", scenario, ASSAY_STAND_IN_MODEL="NVIDIA H800").rules("fail") == fails


def test_a_boards_floor_is_that_of_its_design(node):
    scenario = "gpus=8 nvlink=4 far_end=2 links_up=8 link_mbps=13000"
    result = node("bench peer --devices 0,1 --size 64K --iterations 1", scenario, ASSAY_STAND_IN_MODEL="NVIDIA H800")
    assert result.value("peer.link_peak", "gpu0->gpu1") == pytest.approx(8 * 26.562)


def test_a_bridge_that_loses_a_link_on_both_cards_fails(node):
    result = node("accept --test nvlink", "gpus=2 unknown_model=1 nvlink=4 far_end=0 link_drops=3")
    assert (result.rules("fail"), result.subjects("fail")) == ({"nvlink.lost"}, {"gpu0", "gpu1"})


@pytest.mark.parametrize("up, warns", [(12, set()), (8, {"nvlink.bridges"}), (0, set())])
def test_a_pair_of_h100_cards_has_all_three_bridges_or_none(node, up, warns):
    scenario = f"gpus=2 nvlink=4 far_end=0 links_up={up}"
    result = node("accept --test nvlink", scenario, ASSAY_STAND_IN_MODEL="NVIDIA H100 PCIe")
    assert (result.rules("fail"), result.rules("warn")) == (set(), warns)


def test_a_slot_held_at_an_old_generation_fails_on_a_board_and_warns_among_cards(node, assay):
    board = assay(f"accept --simulate b200x8 --test inventory {on('slot-gen3', 5)} --json")
    assert (board.rules("fail"), len(board.subjects("fail")), board.rules("warn")) == (
        {"pcie.slot"},
        5,
        {"pcie.old_slot"},
    )
    cards = node("accept --test inventory", "gpus=2 unknown_model=1 gen3=1")
    assert (cards.code, cards.rules("warn"), cards.subjects("warn")) == (0, {"pcie.slot_siblings"}, {"gpu1"})


@pytest.mark.parametrize(
    "scenario, fails, warns",
    [
        ("gpus=2 narrow=2 unknown_model=1", set(), {"pcie.hidden_slot"}),
        ("gpus=2 narrow=1 unknown_model=1", {"pcie.width"}, set()),
        ("gpus=1 narrow=1", {"pcie.width"}, set()),  # a module is never narrow by design
    ],
)
def test_a_guests_cards_may_all_be_narrow_by_design(node, scenario, fails, warns):
    result = node("accept --test pcie --pcie-wait 0s", scenario)
    assert (result.rules("fail"), result.rules("warn")) == (fails, warns)


@pytest.mark.parametrize("slot_lanes, code", [(8, 0), (16, 1)])
def test_on_bare_metal_the_slot_says_how_wide_it_is(node, slot_lanes, code):
    node.write("proc/cpuinfo", "flags : fpu\n")
    for path, lanes in {"0018:00:01.0": slot_lanes, "0018:00:01.0/0018:a0:00.0": 16}.items():
        node.write(f"sys/devices/pci0018:00/{path}/max_link_speed", "32.0 GT/s PCIe\n")
        folder = node.write(f"sys/devices/pci0018:00/{path}/max_link_width", f"{lanes}\n").parent
        links = node.write("sys/bus/pci/drivers_probe", "").parent / "devices"
        links.mkdir(exist_ok=True)
        (links / folder.name).symlink_to(f"../../../devices/pci0018:00/{path}")
    assert node("accept --test pcie --pcie-wait 0s", "narrow=1 unknown_model=1").code == code
