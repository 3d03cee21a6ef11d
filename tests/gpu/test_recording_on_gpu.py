"""This machine's GPUs, recorded, scrubbed and replayed. The recording is left in the folder of the program."""

import json
import shutil
import socket


def test_a_scrubbed_recording_replays_as_the_node_reads(assay):
    recorded = assay("record --output node.json --scrub")
    shutil.copy(assay.folder / "node.json", assay.program.parent / "gpu-recording.json")
    assert recorded.code == 0, recorded.err

    passive = "accept --level quick --test inventory,health,logs,cpu,disks,pcietree --json"
    live, again = (assay(f"{passive} {flags}") for flags in ("", "--replay node.json"))
    assert again.report["replayed"] and again.code == live.code == 0 and again.rules("pass") == live.rules("pass")
    assert "has no answer" not in again.out

    text = (assay.folder / "node.json").read_text()
    devices, replayed = (each.report["inventory"]["devices"] for each in (live, again))
    assert devices and [each["model"] for each in replayed] == [each["model"] for each in devices]
    assert not [each[key] for each in devices for key in ("uuid", "serial") if each.get(key) and each[key] in text]
    assert json.loads(text)["node"] != socket.gethostname()
