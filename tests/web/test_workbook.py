"""The sheet for Excel is typed into and sent back."""

import io

import openpyxl

from experiments_app import downloads
from experiments_app.reads import queries
from tests.studies import data_rows, launched, results, sheet_rows, upload
from tests.web.reading import Sent


def test_results_typed_into_the_workbook_are_read_with_no_question(client, owner):
    study = launched(owner, outcomes=[{"name": "yield", "unit": "t/ha"}])
    book = openpyxl.load_workbook(io.BytesIO(downloads.sheet_xlsx(study, queries.batches(study)[0]).getvalue()))
    sheet = book["Sheet"]
    heading, *cells = list(sheet.columns)[-1]
    assert (heading.value, {cell.value for cell in cells}) == ("yield", {None})
    assert sheet.auto_filter.ref == sheet.dimensions
    assert [tip.prompt.split(".")[0] for tip in sheet.data_validations.dataValidation] == ["dollars", "In t/ha"]
    for cell, typed in zip(cells, [5.2, "n/a", "4,75"], strict=False):
        cell.value = typed
    book.save(file := io.BytesIO())
    assert "Saved 2 results" in Sent(client, study, file.getvalue()).confirm()
    assert [row["yield"] for row in data_rows(study)[:3]] == ["5.2", "", "4.75"]


def test_an_untouched_workbook_changes_no_result(owner):
    study = launched(owner, record_delivered=True, outcomes=[{"name": "spent", "kind": "binary"}])
    upload(study, owner, results(sheet_rows(study)[:3], lambda row: 1))
    before, book = data_rows(study), downloads.sheet_xlsx(study, queries.batches(study)[0]).getvalue()
    counts = upload(study, owner, book).counts
    assert (counts["saved"], counts["blank"], counts["missing"]) == (0, 40, 37)
    assert data_rows(study) == before
