"""`assay test` and `assay run` on this machine's GPUs, which must be healthy and free."""

import json
import sys

import pytest

# Prints the UUID of each device that CUDA shows, and then holds some MiB on the first for some seconds.
PROBE = """
import ctypes, sys, time, uuid
cuda = ctypes.CDLL("libcuda.so.1")
count, device, context, memory = ctypes.c_int(), ctypes.c_int(), ctypes.c_void_p(), ctypes.c_uint64()
status = cuda.cuInit(0)
assert status in (0, 100), status  # 100: no device
assert status == 100 or cuda.cuDeviceGetCount(ctypes.byref(count)) == 0
for index in reversed(range(count.value)):
    identity = ctypes.create_string_buffer(16)
    assert cuda.cuDeviceGet(ctypes.byref(device), index) == 0
    assert cuda.cuDeviceGetUuid_v2(identity, device) == 0
    print(f"GPU-{uuid.UUID(bytes=identity.raw)}", flush=True)
if len(sys.argv) > 1:
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), device) == 0 and cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(int(sys.argv[1]) << 20)) == 0
    print("holding", file=sys.stderr, flush=True)
    time.sleep(float(sys.argv[2]))
"""


@pytest.fixture
def probe(assay, monkeypatch):
    monkeypatch.setenv("ASSAY_LEASE_DIR", str(assay.folder / "leases"))
    return [sys.executable, str(assay.write("probe.py", PROBE))]


def run_suite(assay, tests, flags=""):
    assay.write("tests.yaml", json.dumps(tests))
    result = assay("test tests.yaml --json " + flags)
    assert result.code == 0, result.err
    return result.report


def test_a_test_sees_exactly_its_devices(assay, probe):
    report = run_suite(assay, [{"name": i, "command": probe, "gpus": n} for i, n in enumerate([0, 1, 1, "all"])])
    uuid = {gpu["subject"]: gpu["uuid"] for gpu in report["gpus"]}
    for test, width in zip(report["tests"], [0, 1, 1, len(uuid)], strict=True):
        (attempt,) = test["attempts"]
        seen = (assay.folder / attempt["log"]).read_text().split()
        assert len(seen) == width and set(seen) == {uuid[gpu] for gpu in attempt["gpus"]}


def test_each_tests_peak_memory_is_its_own(assay, probe):
    sizes = [4096, 1024]
    report = run_suite(assay, [{"command": [*probe, str(size), "2"]} for size in sizes], "--devices 0")
    for test, size in zip(report["tests"], sizes, strict=True):
        assert size <= test["peak_gpu_memory_bytes"] >> 20 < size + 1024  # with the context


def test_a_leftover_lets_go_of_the_gpu(assay, probe):
    leak = f"setsid {' '.join(probe)} 1024 600 2> said & until grep -q holding said; do sleep 0.1; done"
    report = run_suite(assay, [{"command": leak, "timeout": 60}], "--devices 0")
    assert report["tests"][0]["attempts"][0]["leftovers"] == 1
    assert assay(["run", "--devices", "0", "--wait", "2s", "--", *probe]).out.split() == [report["gpus"][0]["uuid"]]


def test_a_leased_gpu_is_waited_for_until_its_holder_is_killed(assay, probe):
    holder = assay.start(["run", "--devices", "0", "--", *probe, "1024", "600"])
    assert "holding" in holder.stderr.readline()
    refused = assay(["run", "--devices", "0", "--wait", "1s", "--", *probe])
    holder.kill()
    assert refused.code == 3 and "it is leased (assay run" in refused.err
    assert assay(["run", "--devices", "0", "--wait", "30s", "--", *probe]).out == holder.stdout.readline()
