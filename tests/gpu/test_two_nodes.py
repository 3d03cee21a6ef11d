"""`assay fleet run` with two nodes that are both this machine's first GPU."""

import os

from local_ssh import LOCAL_SSH


def test_two_launched_nodes_complete_nccl_between_them(assay, free_port):
    ssh = assay.write("tools/ssh", "#!/bin/sh" + LOCAL_SSH)
    ssh.chmod(0o755)
    result = assay(
        f"fleet run --launcher ssh --nodes a,b --port {free_port} --test inventory --devices 0 --force --between nccl "
        "--nccl-operation all --nccl-size 1MiB --nccl-iterations 3 --json",
        PATH=f"{ssh.parent}:{os.environ['PATH']}",
    )
    assert "fleet.nccl" in result.rules("pass"), result.messages("missing") + result.messages("fail") + result.err
    labels = {"ranks": "2", "nodes": "2"}
    assert [m["value"] for m in result.measurements("nccl.errors", "a->b", **labels)] == [0] * 6
    assert [m["value"] > 0 for m in result.measurements("nccl.busbw", "a->b", **labels)] == [True] * 6

    # One GPU cannot vouch for two nodes, and the report says so.
    assert any("SELF-TEST" in notice for notice in result.report["notices"])
    assert (result.code, result.rules("missing")) == (3, {"fleet.same_machine"})
