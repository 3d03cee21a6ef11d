"""The monitors on this machine's first GPU, which must be healthy and free."""

import json

from monitoring import Exporter


def test_a_soak_under_load_is_seen_by_top_and_the_exporter(assay):
    exporter = Exporter(assay, "--interval 250ms")
    try:
        soak = assay.start("soak --devices 0 --duration 12s --load stress,memory,copy --turn 4s --json")
        metrics = exporter.wait_for(lambda metrics: sum(metrics.values("assay_process_gpu_busy_seconds_total")) > 1)
        device = json.loads(assay("top --json --gpm").out)["devices"][0]
        result = assay.finish(soak)
        later = exporter.scrape()
    finally:
        exporter.stop()
    assert [process["name"] for process in device["processes"]] == ["assay"]
    assert device["processes"][0]["memory_bytes"] > 2**28 and device["utilization_percent"] > 50
    assert device["tensor_active_percent"] is None or device["tensor_active_percent"] > 30
    assert result.code == 0, result.messages("missing") + result.messages("fail")
    assert result.value("soak.loads") >= 2 and max(result.measurements("soak.power")[0]["samples"]) > 200
    assert later.values("assay_gpu_energy_joules_total")[0] > metrics.values("assay_gpu_energy_joules_total")[0] + 500
    assert 0 in later.values("assay_process_running")
