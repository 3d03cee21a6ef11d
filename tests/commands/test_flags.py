"""Flags that several commands share."""

import pytest


@pytest.mark.parametrize(
    "command, flag, alias, value",
    [
        ("bench compute --simulate rtx4090x1", "--size", "--matrix-side", "63"),
        ("accept --simulate rtx4090x1", "--nccl-nodes", "--nccl-node-count", "0"),
        ("fleet run --nodes n1", "--max-parallel", "-j", "0"),
    ],
)
def test_an_alias_is_read_as_its_flag(assay, command, flag, alias, value):
    first, second = (assay(f"{command} {name} {value}") for name in (flag, alias))
    assert first == second and first.code == 2 and flag + ": " in first.err


@pytest.mark.parametrize("command", ["info --deadline", "suite --baseinfo --program-timeout"])
def test_a_bad_value_names_its_flag(assay, command):
    assert command.split()[-1] + ": 'soon'" in assay(command + " soon --simulate rtx4090x1").err
