"""The sources include only what the table in docs/architecture.md allows."""

import re

import pytest
from conftest import ROOT

SOURCES = ROOT / "src"


def documented_uses():
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| (`[^|]+) \| [^|]+ \|([^|]*)\|$", page.split("\n## ")[0], re.M)
    uses = {folder: re.findall(r"[\w/]+", used) for folders, used in rows for folder in re.findall("`(.+?)`", folders)}
    return {folder: list(uses) if used == ["all"] else used for folder, used in uses.items()}


USES = documented_uses()


def layer_of(path):
    return max((folder for folder in USES if path.startswith(folder + "/")), key=len)


def reach(folder):
    found = {folder}
    while more := {used for each in found for used in USES[each]} - found:
        found |= more
    return found


@pytest.mark.parametrize("folder", sorted(USES.keys() | {each.name for each in SOURCES.iterdir() if each.is_dir()}))
def test_a_folder_includes_only_what_it_uses(folder):
    files = [
        file
        for file in (SOURCES / folder).rglob("*.[ch]*")
        if layer_of(str(file.relative_to(SOURCES))) == folder and file.suffix != ".css"
    ]
    allowed = reach(folder)
    assert files and not [
        (file.name, header)
        for file in files
        for header in re.findall(r'^#include "(.+)"', file.read_text(), re.M)
        if layer_of(header) not in allowed
    ]
