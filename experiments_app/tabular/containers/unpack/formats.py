"""What calamine does not tell of an xlsx cell: that it shows as 45% or 007, or is a formula never calculated."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

from . import NOT_CALCULATED

BOOK, RELATIONS, STYLES = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml"
BUILT_IN = {"9": "0%", "10": "0.00%"}
LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # a % in quotation marks is only a label
CELL = re.compile(rb"<(?:\w+:)?c ([^<>]*[^<>/])>(?:\s*(<(?:\w+:)?f\b[^<]*(?:</[\w:]*f>)?))?(?:\s*<(?:\w+:)?v>([^<]*))?")
FORMULA = re.compile(rb"[<:]f[ >]")
PLACE = re.compile(rb'\br="([A-Z]+)(\d+)"')
STYLE = re.compile(rb'\bs="(\d+)"')


class Formats:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        paths = {link.get("Id"): link.get("Target", "") for link in self._find(RELATIONS, "Relationship")}
        self.paths = {
            sheet.get("name"): "xl/" + paths.get(link, "").removeprefix("/").removeprefix("xl/")
            for sheet in self._find(BOOK, "sheet")
            for attribute, link in sheet.items()
            if attribute.endswith("}id")
        }
        # Programs that cannot calculate save 0 as each formula's result, and ask the spreadsheet to do it on opening.
        self.stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in self._find(BOOK, "calcPr"))
        custom = self._find(STYLES, "numFmts/{*}numFmt")
        codes = BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in custom}
        self.styles: dict[bytes, str] = {}
        for at, style in enumerate(self._find(STYLES, "cellXfs/{*}xf")):
            code = codes.get(style.get("numFmtId", ""), "")
            if "%" in LITERAL.sub("", code):
                self.styles[b"%d" % at] = "%"
            elif re.fullmatch("00+", code):
                self.styles[b"%d" % at] = code

    def marks(self, title: str) -> Iterator[tuple[int, int, str]]:
        """The row and column, from 0, of each such cell, with "%", its row of zeros or NOT_CALCULATED."""
        xml = self._read(self.paths.get(title, ""))
        if not self.styles and not FORMULA.search(xml):
            return
        for cell in CELL.finditer(xml):
            attributes, formula, value = cell.groups()
            if formula and ((self.stale and value == b"0") or (not value and b't="str"' not in attributes)):
                mark = NOT_CALCULATED
            else:
                mark = self.styles.get(style[1], "") if (style := STYLE.search(attributes)) else ""
            if mark and (place := PLACE.search(attributes)):
                column = sum((letter - ord("@")) * 26**power for power, letter in enumerate(place[1][::-1]))
                yield int(place[2]) - 1, column - 1, mark

    def _read(self, path: str) -> bytes:
        try:
            return self.archive.read(path)
        except KeyError:
            return b""

    def _find(self, path: str, tag: str) -> list[ElementTree.Element]:
        xml = self._read(path)
        return ElementTree.fromstring(xml).findall(".//{*}" + tag) if xml else []
