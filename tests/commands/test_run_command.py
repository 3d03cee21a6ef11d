"""`assay run`, and leases between processes."""

import os
import pty
import signal
import stat

import pytest
from suites import ALONE, alive, await_files, own_leases, pid_in, uuids, yaml_suite  # noqa: F401
from waiting import wait_until


def run(script, *flags):
    return ["run", "--simulate", "h100x8", *flags, "--", "sh", "-c", script]


def hold(assay, name, *flags):
    process = assay.start(run(f"echo $CUDA_VISIBLE_DEVICES; echo $$ > {name}; {await_files('go')}", *flags))
    return process, pid_in(assay.folder / name)


def test_the_command_keeps_its_words_streams_and_status(assay):
    words = ["--help", "-LE", "--", "", "[a,b]", "$HOME x"]
    result = assay([*run('printf "%s\\n" "$@"; echo oops >&2; exit 42'), "sh", *words])
    assert result.code == 42 and result.out.splitlines() == words and "oops" in result.err and "SIMULATED" in result.err
    assert assay(run("kill -TERM $$")).code == 143
    assert assay("run --simulate h100x8 -- no-such-program").code == 127
    assert "put -- before" in assay("run --simulate h100x8 true").err
    assert assay("run --simulate h100x8 --").code == 2


def test_only_free_and_healthy_gpus_are_leased(assay):
    faults = ["--fault", "lost@0,busy@1,remap-pending@2"]
    assert assay(run("echo $CUDA_VISIBLE_DEVICES", "--gpus", "5", *faults)).out.strip().split(",") == uuids(assay)[3:]
    for flags in (["--gpus", "7"], ["--gpus", "6", "--wait", "0"]):
        result = assay(run("touch ran", *flags, *faults))
        assert result.code == 3 and "not run" in result.err and not (assay.folder / "ran").exists()


def test_a_lease_holds_until_its_holder_dies(assay):
    holder, pid = hold(assay, "first", "--gpus", "7")
    other = assay(run("echo $CUDA_VISIBLE_DEVICES"))
    assert other.code == 0 and other.out.strip() not in holder.stdout.readline()
    waiter = assay.start(run(f"! grep -qs 'S (sleeping)' /proc/{pid}/status", "--gpus", "2"))
    assert "waiting for" in waiter.stderr.readline()
    holder.kill()
    assert assay.finish(waiter).code == 0 and not alive(pid)


def test_a_wide_waiter_is_not_overtaken(assay):
    holder, _ = hold(assay, "first")
    wide = assay.start(run("touch wide", "--gpus", "all"))
    assert "waiting for" in wide.stderr.readline()
    narrow = assay.start(run("[ -e wide ]"))
    assert "waiting for" in narrow.stderr.readline()
    assay.write("go", "")
    assert [assay.finish(process).code for process in (holder, wide, narrow)] == [0, 0, 0]


def test_suites_and_commands_side_by_side_never_meet_on_a_gpu(assay):
    yaml_suite(assay, [{"name": i, "command": ALONE, "gpus": [1, 2, 1, "all", 3][i % 5]} for i in range(15)])
    processes = [assay.start(f"test tests.yaml --simulate h100x8 --output-dir out{i}") for i in range(2)]
    processes += [assay.start(run(ALONE, "--gpus", count)) for count in ("1", "5", "5", "8")]
    assert [assay.finish(process).code for process in processes] == [0] * 6


def test_a_suite_inside_a_lease_shares_out_that_lease(assay, node):
    node.plug(range(4))
    yaml_suite(assay, [{"command": ALONE, "gpus": "all"}])
    flags = f"--lib-dir {node.libraries} --host-root host --wait 20"
    result = assay(f"run --gpus 2 {flags} -- {assay.program} test tests.yaml --json {flags}", ASSAY_STAND_IN="gpus=4")
    assert result.code == 0 and len(result.report["tests"][0]["attempts"][0]["gpus"]) == 2


def test_leases_are_open_to_all_users_whatever_the_umask(assay):
    before = os.umask(0o077)
    try:
        assert assay(run("true")).code == 0
    finally:
        os.umask(before)
    folder = assay.folder / "leases"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o1777
    assert {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()} == {0o444}
    assert "--lease-dir" in assay(run("true", "--lease-dir", "/dev/null/leases")).err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_reach_the_command(assay, number):
    process = assay.start(run(f"trap 'exit 7' INT TERM; echo $$ > pid; {await_files('go')}"))
    pid_in(assay.folder / "pid")
    process.send_signal(number)
    assert assay.finish(process).code == 7


def test_the_command_can_read_the_terminal(assay):
    child, terminal = pty.fork()
    if child == 0:
        os.execv(assay.program, ["assay", *run("read line; exit $line")])
    os.write(terminal, b"5\n")
    endings = []
    wait_until(lambda: endings.append(os.waitpid(child, os.WNOHANG)) or endings[-1][0] == child)
    assert os.waitstatus_to_exitcode(endings[-1][1]) == 5
