"""The code for several GPUs, run for real on one that is named more than once."""

import pytest

OPERATIONS = {"all_reduce", "all_gather", "reduce_scatter", "broadcast", "sendrecv", "alltoall"}


@pytest.mark.parametrize("devices", ["0,0", "0,0,0,0"])
def test_peer_copies_and_all_collectives_give_the_right_data(assay, devices):
    sizes = "--nccl-size 4112,1MiB --nccl-iterations 3 --nccl-repeats 1 --peer-iterations 3 --jitter-iterations 100"
    result = assay(f"accept --test peer,jitter,nccl --devices {devices} {sizes} --json")
    assert result.code == 0, result.messages("missing") + result.messages("fail")
    assert any("SELF-TEST" in notice for notice in result.report["notices"])
    ranks = str(devices.count("0"))
    assert {
        m["labels"]["operation"] for m in result.measurements("nccl.busbw", ranks=ranks) if "value" in m
    } == OPERATIONS
    assert {m["value"] for metric in ("nccl.errors", "peer.errors") for m in result.measurements(metric)} == {0}


def test_two_launches_meet_as_two_nodes(assay, free_port):
    command = (
        f"bench nccl --devices 0 --force --size 64K --iterations 3 --nodes 2 --rendezvous 127.0.0.1:{free_port} --json"
    )
    for result in map(assay.finish, [assay.start(f"{command} --node-rank {rank}") for rank in (0, 1)]):
        assert result.code == 0, result.messages("missing")
        assert [m["value"] for m in result.measurements("nccl.errors", ranks="2", nodes="2")] == [0] * 6
