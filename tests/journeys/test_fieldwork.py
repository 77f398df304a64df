"""A stratified, clustered study of 3,000 households, with what goes wrong in the field."""

from collections import Counter, defaultdict

import numpy as np

from tests.remote import parse

VILLAGES, HOUSEHOLDS = 120, 25
DISTRICTS = ("Dedza", "Mchinji", "Zomba")


def household_roster():
    """Each household's row, and what it would spend at the best price."""
    random = np.random.default_rng(1)
    lines, levels = ["Household,District,Village,Head,Income,Phone"], {}
    for village, effect in enumerate(random.normal(0, 0.5, VILLAGES)):
        for number, income in enumerate(random.normal(10, 1, HOUSEHOLDS).round(1), village * HOUSEHOLDS):
            lines.append(f"H{number:04},{DISTRICTS[village % 3]},V{village:03},Head {number},{income},0")
            levels[f"H{number:04}"] = 10 + income + village % 3 + effect + random.normal(0, 0.5)
    return lines, levels


def results(values):
    return ["Household,spent", *(f"{household},{value}" for household, value in values.items())]


def tab(visitor, name):
    visitor.page.get_by_role("navigation", name="Study").get_by_role("link", name=name).click()


def design(visitor):
    visitor.press("New study")
    visitor.fill({"Name of the study": "Price of chlorine", "Participants in all": "100", "Number of batches": "2"})
    visitor.fill({"Name": "price", "From": "1", "To": "10", "In steps of": "0.5"}, "Factor 1")
    visitor.fill({"Name": "spent"}, "Outcome 1")
    visitor.page.get_by_label("Run a control arm").check()
    visitor.fill({"Control’s price": "10", "Control’s share (%)": "20"})
    visitor.page.get_by_text("Fieldwork:").click()
    visitor.fill({"Most treatments in a batch": "6", "Cost of one participant": "2", "Budget": "6000"})
    visitor.sees("At most 6 treatments a batch")
    visitor.press("Save draft")


def preview_roster(visitor, lines):
    visitor.press("Add a roster")
    visitor.upload("households.csv", lines, "roster")
    for label, column in {"Id": "Household", "Stratum": "District"}.items():
        visitor.page.get_by_label(label, exact=True).select_option(column)
    visitor.page.get_by_role("group", name="Covariates").get_by_label("Income").check()
    visitor.page.get_by_role("group", name="Also show on sheets").get_by_label("Head").check()
    visitor.press("Continue")
    visitor.sees("The plan needs 100 units")
    visitor.page.get_by_label("Cluster", exact=True).select_option("Village")
    visitor.sees("The plan needs 100 clusters, and the roster has 120")


def field(visitor, levels):
    """The sheet, and the results of the 85% who answer. Spending peaks at a price of 4."""
    rows = parse(visitor.download("Download the sheet"))
    answering = np.random.default_rng(len(rows)).permutation(rows)[: round(0.85 * len(rows))]
    return rows, {
        r["Household"]: round(levels[r["Household"]] - (float(r["price"]) - 4) ** 2 / 3, 2) for r in answering
    }


def close(visitor, number):
    visitor.press(f"Close batch {number}")
    visitor.sees("Mchinji")
    visitor.press("Close and analyse")


def test_a_clustered_study_survives_the_field(signed_in):
    visitor, (lines, levels) = signed_in, household_roster()
    design(visitor)
    preview_roster(visitor, lines)
    visitor.inspect("roster-preview")
    visitor.press("Add 3,000 units")
    visitor.press("Launch the study")
    first_rows, first = field(visitor, levels)
    visitor.inspect("field-collecting")
    late = dict(list(first.items())[:40])
    mistyped = list(first)[40]
    sent = {household: value for household, value in first.items() if household not in late}
    visitor.upload("week 1.csv", results(sent | {mistyped: first[mistyped] + 1}))
    visitor.press(f"Save {len(sent):,} results")
    visitor.press("What each Village still owes")
    owing = {row["Village"] for row in first_rows if row["Household"] not in sent}
    visitor.sees(f"{len(owing)} of the 50 clusters")

    tab(visitor, "Design")
    visitor.press("Change the plan")
    visitor.fill({"Size of each batch": "50, 70", "Every treatment must satisfy": "price >= 2", "Reason": "More money"})
    visitor.sees("price >= 2")
    visitor.inspect("amend")
    visitor.press("Save the change")
    visitor.sees("Reason: More money")
    tab(visitor, "Overview")
    close(visitor, 1)
    visitor.sees("The sheet for batch 2 is ready")
    second_rows, second = field(visitor, levels)

    visitor.upload("late.csv", results(late))
    visitor.sees("these are late")
    visitor.press("Save 40 results")
    visitor.upload("everything.csv", results(first | second))
    visitor.sees(f"spent is {first[mistyped]:g}, but")
    visitor.page.get_by_label("Replace the earlier values in 1 row").check()
    visitor.press(f"Save {len(second) + 1:,} results")
    close(visitor, 2)
    visitor.press("Read the report")
    visitor.sees("Download the report")
    visitor.sees("in 120 clusters")
    visitor.inspect("field-report")
    assert 3 <= float(visitor.page.locator(".answer").inner_text().removeprefix("price ")) <= 5

    data = parse(visitor.download("Download the data"))
    assert [row["assignment_id"] for row in data] == [row["assignment_id"] for row in first_rows + second_rows]
    assert sorted(row["Household"] for row in data) == sorted(levels)
    assert {row["Household"]: float(row["spent"]) for row in data if row["spent"]} == first | second
    flags = {row["Household"]: row["flags"] for row in data if row["flags"]}
    assert flags == dict.fromkeys(late, "late") | {mistyped: "corrected"}
    assert min(float(row["price"]) for row in second_rows) >= 2
    villages = defaultdict(set)
    for row in data:
        villages[row["Village"]].add((row["batch"], row["arm"], row["price"]))
    assert {len(treatments) for treatments in villages.values()} == {1}
    assert Counter(batch for ((batch, arm, _),) in villages.values() if arm == "control") == {"1": 10, "2": 14}
