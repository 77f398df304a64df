"""Retakes the manual's pictures: pytest tests/journeys/pictures.py"""

import csv
import io
import json
import math
import random
from pathlib import Path

from PIL import Image

from tests.journeys import test_fieldwork as clustered
from tests.remote import parse

IMAGES = Path(__file__).parents[2] / "docs" / "images"
WIDTH = 1200
COLOURS = 256  # enough for text and flat charts, at a third of the size
COLUMNS = {
    "StartDate": "Start Date",
    "Status": "Response Type",
    "Finished": "Finished",
    "ResponseId": "Response ID",
    "ExternalReference": "External Data Reference",
    "bought": "Would you buy the lamp at this price?",
}


def keep(visitor, name, down_to):
    """From the top of the page to the foot of one element."""
    page = visitor.page
    page.wait_for_function("() => [...document.images].every(image => image.complete || image.loading == 'lazy')")
    page.wait_for_load_state("networkidle")
    height = page.locator(down_to).first.evaluate("part => part.getBoundingClientRect().bottom + scrollY") + 16
    picture = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height}, caret="initial")
    Image.open(io.BytesIO(picture)).convert("RGB").quantize(COLOURS).save(IMAGES / f"{name}.png", optimize=True)


def export(sheet, rng):
    """As Qualtrics writes it. Half would buy at $8, one in ten never answers, and a few do not finish."""
    rows = [COLUMNS, COLUMNS.values(), [json.dumps({"ImportId": name}) for name in COLUMNS]]
    rows.append(["2026-03-01 09:00:00", "Survey Preview", True, "R_0", "", "Yes"])
    for row in sheet:
        buys, finished = rng.random() < 1 / (1 + math.exp((float(row["price"]) - 8) / 1.5)), rng.random() < 0.97
        answer = ("Yes" if buys else "No") * finished
        if rng.random() < 0.9:
            rows.append(
                ["2026-03-02 09:00:00", "IP Address", finished, f"R_{row['row']}", row["assignment_id"], answer]
            )
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def test_take_the_pictures(signed_in):
    visitor, page, rng = signed_in, signed_in.page, random.Random(1)
    page.set_viewport_size({"width": WIDTH, "height": 1400})
    visitor.press("New study")
    visitor.press("A price")
    visitor.sees("in steps of $0.25")
    keep(visitor, "design", "section:has(h2:text('What do you aim for?'))")
    page.get_by_text("Narrowing rule and seed").click()
    visitor.fill({"Seed": "1"})
    visitor.press("Save draft")

    visitor.press("Rehearse it first")
    visitor.fill({"Typical rate (%)": "35", "Effect (percentage points)": "80", "Missing (%)": "10"})
    visitor.press("Rehearse")
    page.get_by_role("button", name="Launch the study").wait_for(timeout=300_000)
    keep(visitor, "rehearsal", "section:has(h2:text('ordinary trial'))")
    visitor.press("Launch the study")

    for number in (1, 2, 3, 4):
        visitor.sees(f"The sheet for batch {number} is ready")
        if number == 4:
            keep(visitor, "study", "section:has(.chart)")
        sheet = parse(visitor.download("Download the sheet"))
        visitor.upload("Solar lamp.csv", export(sheet, rng))
        if number == 1:
            visitor.sees("Set aside")
            keep(visitor, "upload", "main .card")
        visitor.press("Save")
        visitor.press(f"Close batch {number}")
        visitor.press("Close and analyse")
    visitor.press("Read the report")
    visitor.sees("Download the report")
    keep(visitor, "report", ".paper figure")


def test_take_the_field_guides_pictures(signed_in):
    visitor = signed_in
    visitor.page.set_viewport_size({"width": WIDTH, "height": 1400})
    clustered.design(visitor)
    clustered.preview_roster(visitor, clustered.household_roster()[0])
    keep(visitor, "roster", "section:has(h2:text('The columns'))")
    visitor.press("Add 3,000 units")
    visitor.press("Launch the study")
    visitor.sees("The sheet for batch 1 is ready")
    keep(visitor, "fieldwork", "main .card")
