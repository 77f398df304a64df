import json
from urllib.parse import urljoin

from playwright.sync_api import expect

from tests.remote import parse
from tests.studies import DESIGN

LABELS = ["Agree", "Strongly agree", "Disagree", "Prefer not to say"]


def export(ids, comment=""):
    """As Qualtrics writes it: three header records, labels for answers, and the researcher's own preview."""
    names = ["StartDate", "Status", "Finished", "ResponseId", "ExternalReference", "Q1", "Q2"]
    texts = ["Start Date", "Response Type", "Finished", "Response ID", "External Data Reference", "Worth it?", "Why?"]
    lines = [",".join(names), ",".join(texts), ",".join(f'"{{""ImportId"":""{name}""}}"' for name in names)]
    lines.append("2026-03-01 09:00:00,Survey Preview,True,R_0,,Agree,")
    lines += [
        f"2026-03-02 09:00:00,IP Address,True,R_{n},{code},{LABELS[n % 4]},{comment}" for n, code in enumerate(ids)
    ]
    return lines


def test_a_sheet_goes_to_qualtrics_and_its_export_comes_back(signed_in, tmp_path):
    visitor, page = signed_in, signed_in.page
    (design := tmp_path / "design.json").write_text(json.dumps(DESIGN | {"outcomes": [{"name": "worth"}]}))
    page.goto(urljoin(page.url, "/studies/import/"))
    page.locator("input[type=file]").set_input_files(design)
    page.locator("main button.primary").click()
    visitor.press("Launch the study")
    visitor.press("For a survey tool")
    visitor.press("Qualtrics")
    visitor.sees("no email addresses")
    ids = [row["ExternalDataReference"] for row in parse(visitor.download("Download the sheet"))]

    visitor.press("Overview")
    visitor.upload("export.csv", export(ids[:20]))
    page.get_by_label("no column called worth").select_option(label="Q1: Worth it?")
    visitor.inspect("export-question")
    visitor.press("Continue")
    visitor.sees("Recognised as an export from Qualtrics")
    visitor.fill({f"Number for {label} in worth": number for label, number in zip(LABELS, "452", strict=False)})
    page.get_by_label("Prefer not to say in worth is no answer").check()
    visitor.inspect("export-labels")
    visitor.press("Read the file with these")
    visitor.sees("Save 15 results")
    visitor.sees("Set aside: preview")
    visitor.fill({"More codes that mean no answer": "-99"})
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Save 15 results")).to_be_hidden()
    visitor.press("Read the file with them")
    visitor.press("Save 15 results")
    visitor.sees("15 of 40 results in")

    # Long comments make this one large enough to be read and saved behind a progress bar.
    visitor.upload("export.csv", export(ids, "x" * 30_000))
    visitor.sees("remembered from the last upload")
    visitor.inspect("export-remembered")
    visitor.press("Save 15 results")
    visitor.sees("Saved 15 results from export.csv")
    visitor.sees("30 of 40 results in")
