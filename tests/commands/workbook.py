"""Reads back the spreadsheets that assay writes."""

import csv
import re
import xml.etree.ElementTree as ElementTree
import zipfile


def read_csv(path):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


class Workbook:
    """`sheets` maps each name to its rows, and each row its headers to floats or strings."""

    def __init__(self, path):
        with zipfile.ZipFile(path) as archive:
            parts = {name: ElementTree.fromstring(archive.read(name)) for name in archive.namelist()}
        self.strings = ["".join(item.itertext()) for item in parts["xl/sharedStrings.xml"]]
        names = [sheet.get("name") for sheet in parts["xl/workbook.xml"].iterfind(".//{*}sheet")]
        self.pages = [parts[f"xl/worksheets/sheet{i + 1}.xml"] for i in range(len(names))]
        self.sheets = {name: self.rows(page) for name, page in zip(names, self.pages, strict=True)}
        self.charts = [
            [reference.text for reference in part.iterfind(".//{*}f")]
            for name, part in sorted(parts.items())
            if name.startswith("xl/charts/chart")
        ]

    def rows(self, page):
        assert page.find(".//{*}f") is None, "no cell is a formula"
        assert page.find(".//{*}pane").attrib.items() >= {"ySplit": "1", "state": "frozen"}.items()
        header, *rows = [
            {re.sub(r"\d", "", cell.get("r")): self.value(cell) for cell in row} for row in page.iterfind(".//{*}row")
        ]
        return [{header[column]: value for column, value in row.items()} for row in rows]

    def value(self, cell):
        text = cell.findtext("{*}v")
        return self.strings[int(text)] if cell.get("t") == "s" else float(text)
