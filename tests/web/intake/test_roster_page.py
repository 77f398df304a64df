import io

import pytest
import xlsxwriter

from experiments_app.models import Pilot, Unit
from experiments_app.reads import queries
from experiments_app.services.keeping.bundles import import_bundle
from tests.studies import draft, fresh, play_batch, sheet_rows
from tests.web.reading import Sent, address, entries, words

LAYOUT = {"id": "Household", "stratum": "district", "cluster": "village", "carry": ["name"]}


def roster(numbers):
    lines = [f"H{n},{'NS'[n // 2 % 2]},V{n // 2},{1 + (n >= 40)},<i>Head {n},{n},0999" for n in numbers]
    return "\n".join(["Household,district,village,round,name,price,phone", *lines]).encode()


@pytest.fixture
def study(owner):
    return draft(owner)


def add(client, study, numbers, **layout):
    sent = Sent(client, study, roster(numbers), "roster")
    if layout:
        sent.post("columns", layout)
    return sent.confirm()


def test_columns_are_chosen_from_the_file_and_nothing_changes_until_it_is_saved(client, study):
    sent = Sent(client, study, roster(range(100)) + b"\nH500,,V500,1,x,1,1", "roster")
    sent.post("columns", LAYOUT | {"covariates": ["price"]})
    assert list(sent.page.context["layout_form"].errors) == ["covariates"]
    page = sent.post("columns", LAYOUT)
    for expected in ("Units 100", "Strata 2", "Clusters 50", "needs 80 clusters", "Row 102: district is blank"):
        assert expected in page
    unconsenting = client.post(f"{sent.address}confirm/", follow=True)
    assert "Nothing was saved" in words(unconsenting)
    assert (fresh(study).design.roster, Unit.objects.count()) == (None, 0)
    assert "Added 100 units" in sent.confirm()
    assert fresh(study).design.to_dict()["roster"] == LAYOUT
    assert "0999" not in str(list(Unit.objects.values()))
    client.post(address("roster-remove", study))
    assert (fresh(study).design.roster, Unit.objects.count()) == (None, 0)


def test_plots_in_blocks_are_recognised_and_reusing_them_is_suggested(client, study):
    plots = "\n".join(["Soil,Plot no.,Block", *(f"loam,{n},{n % 4}" for n in range(40))]).encode()
    sent = Sent(client, study, plots, "roster")
    proposed = entries(sent.page, "columns")
    assert (proposed["id"], proposed["stratum"], proposed["cluster"]) == ("Plot no.", "Block", "")
    assert "needs 80 units, and the roster has 40. If they serve in every batch" in sent.post("columns", proposed)
    sent.post("columns", proposed | {"reusable": "on"})
    assert "Launch the study" in sent.confirm()


def test_the_roster_sent_again_fills_in_an_imported_studys_names(client, owner, study):
    add(client, study, range(100), id="Household", carry=["name"])
    client.post(address("study-launch", study))
    copy = import_bundle(user=owner, file=io.BytesIO(client.get(address("study-bundle", study)).getvalue()))
    sent = Sent(client, copy, roster(range(100)), "roster")
    assert "carried columns of 60 imported units. Fill them in" in words(sent.page)
    assert "up to date" in sent.confirm()
    assert "nothing new" in words(Sent(client, copy, roster(range(100)), "roster").page)
    assert all("Head" in row["name"] for row in sheet_rows(play_batch(fresh(copy), owner)))


def test_a_workbook_asks_for_its_worksheet_first(client, study):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for title, count in (("Last year", 3), ("This year", 5)):
            page = book.add_worksheet(title)
            page.write_column(0, 0, ["plot", *(f"P{n}" for n in range(count))])
            page.write_column(0, 1, ["area", *range(count)])
    sent = Sent(client, study, file.getvalue(), "roster")
    assert "Last year" in words(sent.page)
    sent.post("choose", {"choice:sheet": "This year"})
    sent.post("columns", {"id": "plot"})
    assert "Added 5 units" in sent.confirm()


def test_one_of_two_columns_with_the_same_heading_can_be_chosen(client, study):
    sent = Sent(client, study, b"plot,name,name\nP1,Ana,Banda\nP2,Ben,Phiri", "roster")
    labels = [label for label, _ in sent.page.context["layout_form"].fields["carry"].choices]
    sent.post("columns", {"id": "plot", "carry": [labels[2]]})
    sent.confirm()
    assert [unit.carried for unit in Unit.objects.order_by("pk")] == [["Banda"], ["Phiri"]]


def test_batches_can_be_sized_to_the_waves_before_and_after_launch(client, owner, study):
    assert "Wave 1 is smaller than planned" in add(client, study, range(100), **LAYOUT, wave="round")
    client.post(address("roster-waves", study))
    assert fresh(study).design.batches == (20, 30)
    client.post(address("study-launch", study))
    add(client, study, range(110))
    client.post(address("roster-waves", study))
    assert (fresh(study).design.batches, queries.protocols(study).count()) == ((20, 35), 2)


def test_a_launch_short_of_units_offers_a_size_and_then_waits_for_more(client, owner, study):
    add(client, study, range(30), id="Household")
    assert "Use 30 participants in batch 1" in words(client.post(address("study-launch", study)))
    client.post(address("study-shrink", study), {"size": "30"})
    client.post(address("study-launch", study))
    assert "Batch 2 is waiting for units" in words(client.get(address("study", play_batch(study, owner))))
    assert "Added 40 units" in add(client, study, range(70))
    assert fresh(study).status == "analysing"


def test_lists_to_print_hold_every_row_once_with_a_blank_for_each_outcome(client, study):
    add(client, study, range(160), **LAYOUT)
    client.post(address("study-launch", study))
    sheet = sheet_rows(study)
    for by, column in (("cluster", "village"), ("stratum", "district")):
        page = client.get(address("batch-lists", study, 1), {"by": by})
        listed = [
            (table.caption.split(" · ")[0], row[0], row[-1]) for table in page.context["tables"] for row in table.rows
        ]
        assert sorted(listed) == sorted((f"{column}: {row[column]}", row["assignment_id"], "") for row in sheet)
        assert "<i>" not in page.text


def test_a_pilot_is_previewed_imported_and_removed(client, study):
    sent = Sent(client, study, b"price,Q7\n2,5\n4,9\n6,\n12,1", "pilot")
    assert "Usable 2" in sent.post("choose", {"choice:columns.spent": "Q7"})
    assert "2 rows from week 1.csv steer the search" in sent.confirm()
    assert Pilot.objects.get().columns == {"price": [2, 4], "spent": [5, 9]}
    client.post(address("pilot-remove", study))
    assert not Pilot.objects.exists()
