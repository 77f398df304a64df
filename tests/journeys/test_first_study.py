import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.processes import Server
from tests.remote import parse

PASSWORD = "maize and millet"


@pytest.fixture
def first_start(chromium, tmp_path):
    with Server(tmp_path) as server:
        yield server


def answers(rows):
    """Demand falls in a line to nothing at 12, so that profit over a cost of 2 peaks at a price of 7."""
    noise = np.random.default_rng(0).normal(0, 0.3, len(rows))
    return {
        row["assignment_id"]: f"{12 - float(row['price']) + error:.2f}" for row, error in zip(rows, noise, strict=True)
    }


def set_up(visitor):
    visitor.choose_password(PASSWORD, "owner@example.org")
    visitor.press("Create account")
    visitor.press("Sign out")
    visitor.sees("You have signed out")
    visitor.fill({"Email": "owner@example.org", "Password": PASSWORD})
    visitor.press("Sign in")
    visitor.sees("Find the best price")


def design(visitor):
    visitor.press("New study")
    visitor.sees("Still to settle")
    visitor.fill({"Name of the study": "Price of seed packs", "Participants in all": "200", "Number of batches": "2"})
    visitor.fill({"Name": "mistake"}, "Factor 1")
    visitor.press("Add a factor")
    visitor.fill({"Name": "price", "Unit": "$", "From": "2", "To": "1", "In steps of": "0,5"}, "Factor 2")
    visitor.press("Remove factor 1")
    expect(visitor.page.get_by_role("group", name="Factor 2")).to_have_count(0)
    visitor.fill({"Name": "packs"}, "Outcome 1")
    visitor.fill({"Outcome or formula": "packs * (price - 2)"})
    visitor.page.keyboard.press("Enter")
    visitor.sees("Not saved yet")
    high = visitor.page.get_by_label("To", exact=True)
    expect(high).to_have_accessible_description(re.compile("must be above"))
    visitor.inspect("design-error")
    high.fill("11")
    visitor.sees("price from $2 to $11 in steps of $0.50")
    visitor.press("Save draft")
    visitor.sees("Ready to start?")
    assert json.loads(visitor.download("Export JSON"))["batches"] == [100, 100]


def test_from_first_start_to_final_report(first_start, visitor):
    visitor.page.goto(first_start.setup_url)
    set_up(visitor)
    design(visitor)
    visitor.press("Launch the study")
    visitor.sees("The sheet for batch 1 is ready")

    first = answers(parse(visitor.download("Download the sheet")))
    lines = [f"{code};{packs.replace('.', ',')}" for code, packs in first.items()]
    visitor.upload("results.csv", ["assignment_id;Q7", *lines[:90], f"{list(first)[90]};lots", "NOBODY;3"])
    visitor.sees("no column called packs")
    visitor.inspect("upload-question")
    visitor.page.get_by_label("no column called packs").select_option("Q7")
    visitor.press("Continue")
    visitor.sees("Row 92: 'lots' is not a value of packs")
    visitor.sees("Row 93: 'NOBODY' is not on any sheet")
    visitor.page.get_by_label("Column for assignment_id").select_option("Q7")
    visitor.sees("cannot hold both")
    visitor.page.get_by_label("Column for assignment_id").select_option("assignment_id")
    visitor.sees("Batch 1 will have 90 of 100 results")
    visitor.inspect("upload")
    visitor.press("Save 90 results")
    visitor.sees("90 of 100 results in")
    visitor.press("Close batch 1")
    visitor.sees("10 of its 100 rows have no result")
    visitor.press("Close and analyse")
    visitor.sees("The sheet for batch 2 is ready")
    visitor.inspect("study-collecting")

    second = answers(parse(visitor.download("Download the sheet")))
    visitor.upload("results.csv", ["assignment_id,packs", *map(",".join, second.items())])
    visitor.sees("Saving closes it")
    visitor.press("Save 100 results")
    visitor.sees("The study is finished")
    visitor.press("Read the report")
    visitor.sees("Download the report")
    visitor.sees("Recommended treatment")
    visitor.inspect("report")
    assert 6 <= float(visitor.page.locator(".answer").inner_text().removeprefix("price $")) <= 8
    visitor.fill({"Objective": "packs"})
    visitor.press("Try it")
    visitor.sees("The recommendation would move to")

    saved = {
        row["assignment_id"]: float(row["packs"])
        for row in parse(visitor.download("Download the data"))
        if row["packs"]
    }
    assert saved == {code: float(packs) for code, packs in [*list(first.items())[:90], *second.items()]}
