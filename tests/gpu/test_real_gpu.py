"""The program on this machine's first GPU, which must be healthy and free."""

import signal
import time


def start_stress(assay):
    process = assay.start("bench stress --devices 0 --duration 10m --json")
    assert any("stress" in line for line in process.stderr)
    time.sleep(4)
    return process


def test_a_busy_gpu_is_not_loaded_and_ctrl_c_keeps_the_evidence(assay):
    stress = start_stress(assay)
    refused = assay("bench memory --devices 0 --json")
    stress.send_signal(signal.SIGINT)
    stopped = assay.finish(stress)

    assert refused.code == 3 and "is leased" in refused.messages("missing")
    assert stopped.code == 3 and stopped.report["interrupted"]
    assert stopped.value("stress.errors", method="exact") == 0


def test_a_killed_run_frees_the_gpu(assay):
    stress = start_stress(assay)
    stress.kill()
    assay.finish(stress)
    assert assay("bench memory --devices 0 --rounds 1").code == 0


def test_a_pulsed_rotation_verifies_every_product(assay):
    result = assay("bench stress --devices 0 --precision all --pulse --pulse-period 0.4s --duration 10s --json")
    assert not result.findings("fail") and len(result.measurements("stress.errors", method="exact")) >= 6


def test_a_size_that_does_not_fit_is_named(assay):
    result = assay("bench copy --devices 0 --direction read --device-size 256GiB --json")
    assert result.code == 3 and "choose a smaller size" in result.messages("missing")
