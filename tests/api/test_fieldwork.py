"""Rosters, corrections and changes of plan, through the API."""

import io
from collections import Counter, defaultdict
from datetime import timedelta

import pytest
import xlsxwriter
from django.utils import timezone
from python_calamine import CalamineWorkbook

from experiments_app.models import Batch, Event, Observation, Unit, Upload
from experiments_app.services.work import worker
from tests.api.client import Client
from tests.studies import results, spent

LAYOUT = {"id": "household", "stratum": "district", "covariates": ["income"], "carry": ["name"]}
VILLAGES = LAYOUT | {"cluster": "village"}
SHOP = [{"name": "bought", "kind": "binary"}, {"name": "spent", "kind": "number"}]


def roster(numbers):
    lines = [f"H{n:03},{'North' if n // 4 % 2 else 'South'},V{n // 4},{n % 7},=Head {n},0999" for n in numbers]
    return "\n".join(["household,district,village,income,name,phone", *lines]).encode()


@pytest.fixture
def launch(api):
    def launched(units=(), **changes):
        study = Client(api, **changes)
        if units:
            study.send("roster/", roster(units))
        study.post("launch/")
        return study

    return launched


def test_a_roster_is_drawn_on_once_and_results_match_on_its_ids(launch):
    study = launch(range(80), roster=LAYOUT)
    first = study.sheet()
    assert list(first[0]) == ["assignment_id", "row", "household", "district", "name", "price", "arm"]
    assert first[0]["name"].startswith("'=Head")
    study.send(
        "uploads/", "\n".join(["Household,spent", *(f"{r['household'].lower()},{spent(r)}" for r in first)]).encode()
    )
    study.play()
    data = study.table("data.csv")
    assert sorted(row["household"] for row in data) == [f"H{n:03}" for n in range(80)]
    assert all(row["income"] == str(int(row["household"][1:]) % 7) for row in data)
    assert [float(row["spent"]) for row in data[:40]] == list(map(spent, first))
    assert "0999" not in str(list(Unit.objects.values()))
    assert "H0" not in str(list(Event.objects.values()))


def test_clusters_share_a_treatment_and_batch_sizes_count_them(launch):
    study = launch(range(160), roster=VILLAGES, batches=[20, 20], menu={"most": 5})
    prices = defaultdict(set)
    for row in study.sheet():
        prices[row["village"]].add(row["price"])
    assert (len(prices), {len(each) for each in prices.values()}) == (20, {1})
    batch = study.get("batches/1/")
    assert [entry["rows"] for entry in batch["packing"]] == [16] * 5
    assert sum(stratum["rows"] for stratum in batch["strata"]) == 80
    assert set(study.get("batches/1/lists/?by=cluster")["lists"]) == set(prices)


def test_a_workbook_roster_gives_a_workbook_sheet_whose_text_stays_text(api):
    study, file = Client(api, roster={"id": "plot", "carry": ["note"]}), io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_formulas": False}) as book:
        page = book.add_worksheet()
        for at, row in enumerate([["Plot", "note"], *([f"{n:03}", "=1+1"] for n in range(80))]):
            page.write_row(at, 0, row)
    assert study.send("roster/", file.getvalue())["counts"]["added"] == 80
    study.post("launch/")
    book = CalamineWorkbook.from_filelike(io.BytesIO(api.get(study.url + "batches/1/sheet.xlsx").getvalue()))
    expected = [
        [row["assignment_id"], int(row["row"]), row["plot"], "=1+1", float(row["price"])] for row in study.sheet()
    ]
    assert [row[:5] for row in book.get_sheet_by_name("Sheet", load_merged_cells=False).to_python()[1:]] == expected
    assert sum(rows for _, rows in book.get_sheet_by_name("Packing", load_merged_cells=False).to_python()[1:]) == 40


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("h001,South,V0,5,x,1", "already on the roster with other details"),
        ("H900,North,V0,5,x,1", "village 'V0' is in district 'South' and also in 'North'"),
        ("H900,,V90,5,x,1", "district is blank"),
        ("H900,South,V90,rich,x,1", "'rich'"),
    ],
)
def test_a_faulty_unit_is_named_and_nothing_is_added(api, line, words):
    study = Client(api, roster=VILLAGES)
    refusal = study.send("roster/", roster(range(8)) + f"\n{line}".encode(), 400)
    assert (refusal["errors"][0]["row"], study.get()["units"], Unit.objects.count()) == (10, 0, 0)
    assert words in refusal["detail"]


def test_a_study_short_of_units_waits_for_more(launch):
    study = launch(range(50), roster=LAYOUT)
    study.play()
    assert (study.state, study.get()["shortfall"]["largest"]) == (("waiting", 1), 10)
    assert study.send("roster/", roster(range(80)))["counts"] == {"added": 30, "already_stored": 50, "invalid": 0}
    assert (study.state, len(study.sheet())) == (("collecting", 2), 40)


def test_a_reusable_units_id_needs_its_batch(launch):
    study = launch(range(40), roster=LAYOUT | {"reusable": True})
    study.play()
    content = "\n".join(["household,spent", *(f"{row['household']},{spent(row)}" for row in study.sheet())]).encode()
    assert study.send("uploads/", content, 400)["errors"][0]["field"] == "batch"
    study.send("uploads/", content, batch="2")
    assert study.state == ("finished", 2)
    assert any("carry" in sentence for sentence in study.get("report/")["assumptions"])


@pytest.mark.parametrize(
    ("call", "body", "state"), [("shrink/", {}, "collecting"), ("finish/", {"reason": "x"}, "finished")]
)
def test_short_money_offers_a_smaller_batch_or_finishing(launch, call, body, state):
    study = launch(budget={"cost": "10", "total": 655})
    assert study.get()["batches"][0]["cost"] == {"expected": 400, "worst": 400, "committed": 0}
    study.play()
    assert (study.state, study.get()["shortfall"]["largest"]) == (("waiting", 1), 25)
    study.post(call, **body)
    assert study.state[0] == state
    assert study.get("amendments/")[-1]["document"]["batches"] == ([40] if state == "finished" else [40, 25])


def test_a_launch_that_cannot_be_paid_for_says_what_could(api):
    study = Client(api, budget={"cost": "10", "total": 300})
    assert study.post("launch/", 400)["errors"][0] | {"message": ""} == {
        "field": "budget",
        "largest": 30,
        "message": "",
    }
    assert study.state == ("draft", None)


@pytest.mark.parametrize(("answered", "state"), [(28, ("collecting", 2)), (27, ("collecting", 1))])
def test_a_deadline_closes_a_batch_that_has_its_share(launch, api, answered, state):
    study = launch()
    tomorrow = timezone.now() + timedelta(days=1)
    assert api.put(study.url + "batches/1/deadline/", {"at": tomorrow, "share": 0.7}, format="json").status_code == 200
    study.send("uploads/", results(study.sheet()[:answered]))
    worker.sweep()
    assert study.state == ("collecting", 1)
    Batch.objects.update(deadline=timezone.now())
    worker.sweep()
    worker.run_owed_jobs()
    assert (study.state, study.get()["batches"][0]["overdue"]) == (state, answered == 27)


def test_late_and_corrected_results_are_flagged_and_date_a_new_report(launch):
    study = launch(batches=[40])
    rows = study.sheet()
    study.send("uploads/", results(rows[1:]))
    study.post("batches/1/close/")
    study.send("uploads/", results(rows[:3], lambda row: spent(row) + (row["row"] == "2")), replace="true")
    assert [row["flags"] for row in study.table("data.csv")[:4]] == ["late", "corrected", "", ""]
    assert [version["report"]["participants"] for version in study.get("report/versions/")] == [39, 40]


def test_retracting_an_upload_keeps_what_a_later_file_repeated(launch):
    study = launch()
    rows = study.sheet()
    wrong = study.send("uploads/", results(rows[:20], lambda row: 1 if row["row"] == "1" else spent(row)))
    right = study.send("uploads/", results(rows[:10]), replace="true")
    study.send("uploads/", results(rows[5:8]))
    assert Observation.objects.count() == 21
    study.post(f"uploads/{wrong['id']}/retract/", reason="The wrong export")
    assert [row["spent"] and float(row["spent"]) for row in study.table("data.csv")] == [
        *map(spent, rows[:10]),
        *[""] * 30,
    ]
    study.post(f"uploads/{right['id']}/retract/", reason="Wrong too")
    assert [row["row"] for row, data in zip(rows, study.table("data.csv"), strict=True) if data["spent"]] == list("678")
    assert (study.get()["batches"][0]["answered"], len(study.get("uploads/"))) == (3, 3)


@pytest.mark.parametrize("number", [1, 2])
def test_a_voided_sheet_stays_on_record_and_its_replacement_has_new_ids(launch, number):
    study = launch()
    if number == 2:
        study.play()
    old, void = study.sheet(), f"batches/{number}/void/"
    upload = study.send("uploads/", results(old[:1]))
    study.post(void, 409, reason="Misprinted", not_fielded=True)
    study.post(f"uploads/{upload['id']}/retract/", reason="A test")
    study.post(void, 400, reason="Misprinted", not_fielded=False)
    study.post(void, reason="Misprinted", not_fielded=True)
    new = study.sheet(number)
    assert [row["price"] for row in new] == [row["price"] for row in old]
    assert not {row["assignment_id"] for row in new} & {row["assignment_id"] for row in old}
    assert study.table(f"voided/{study.get()['voided'][0]['id']}/sheet.csv") == old
    assert "voided" in study.send("uploads/", results(old), 400)["detail"]


def test_skipped_questions_hold_the_batch_until_they_are_declared_zero(launch):
    study = launch(outcomes=SHOP, objective={"formula": "spent"}, batches=[120, 40])
    lines = [f"{r['assignment_id']}," + (f"1,{spent(r)}" if int(r["row"]) % 2 else "0,") for r in study.sheet()]
    study.send("uploads/", "\n".join(["assignment_id,bought,spent", *lines]).encode())
    study.post("batches/1/close/")
    (concern,) = study.get()["batches"][0]["concerns"]
    assert (study.state, concern["kind"]) == (("review", 1), "skip_logic")
    study.post("amendments/", changes=concern["amendment"], reason="The survey skips it")
    study.post("batches/1/close/", recheck=True)
    assert (study.state, study.get("report/")["participants"]) == (("collecting", 2), 120)
    assert Counter((r["spent"] == "0", r["flags"]) for r in study.table("data.csv")[:120]) == {
        (True, "skipped"): 60,
        (False, ""): 60,
    }


def test_a_wild_value_holds_the_batch_until_somebody_closes_it(launch):
    study = launch()
    study.send("uploads/", results(study.sheet(), lambda row: 250_000 if row["row"] == "9" else spent(row)))
    (concern,) = study.get()["batches"][0]["concerns"]
    assert (study.state, concern["kind"], concern["rows"]) == (("review", 1), "wild", [8])
    study.post("batches/1/close/", recheck=True)
    assert study.state == ("review", 1)
    study.post("batches/1/close/")
    assert study.state == ("collecting", 2)


def test_absent_rows_become_zeros_only_for_the_count_that_was_seen(launch):
    study = launch()
    study.send("uploads/", results(study.sheet()[:15]))
    assert study.get("batches/1/")["strata"] == [{"stratum": "", "rows": 40, "answered": 15, "absent": 25}]
    study.post("batches/1/close/", 400, absent_as_zero=24)
    study.post("batches/1/close/", 400, absent_as_zeros=25)
    study.post("batches/1/close/", absent_as_zero=25)
    assert [(row["spent"], row["flags"]) for row in study.table("data.csv")[15:40]] == [("0", "imputed")] * 25
    assert (study.get("report/")["participants"], Upload.objects.filter(imputed=True).count()) == (40, 1)


def test_delivery_is_recorded_and_the_analysis_stays_by_assignment(launch):
    study, plain = launch(record_delivered=True), launch()
    lines = [f"{r['assignment_id']},{spent(r)},{0 if int(r['row']) <= 4 else r['price']}" for r in study.sheet()]
    study.send("uploads/", "\n".join(["assignment_id,spent,delivered_price", *lines]).encode())
    plain.play()
    report = study.get("report/")
    assert report["compliance"] == {"recorded": 40, "differing": 4, "share": 0.1}
    assert report["gain"] == plain.get("report/")["gain"]


def test_an_amendment_changes_only_the_sheets_to_come(launch):
    study = launch()
    first = study.sheet()
    study.post("amendments/", 400, changes={"batches": [30, 40]}, reason="Too late for that")
    study.post("amendments/", 400, changes={"batches": [40, 60]}, reason=" ")
    study.post("amendments/", changes={"batches": [40, 60, 20], "constraints": ["price >= 6"]}, reason="A new floor")
    study.play()
    assert (study.sheet(1), len(study.sheet())) == (first, 60)
    assert min(float(row["price"]) for row in study.sheet()) >= 6
    assert [(each["version"], each["reason"]) for each in study.get("amendments/")] == [(1, ""), (2, "A new floor")]


def test_stopping_early_closes_the_batch_and_adding_one_reopens_the_study(launch):
    study = launch()
    study.send("uploads/", results(study.sheet()[:30]))
    study.post("finish/", reason="The rains came")
    assert (study.state, study.get("report/")["participants"]) == (("finished", 1), 30)
    study.post("amendments/", changes={"batches": [40, 20]}, reason="The roads are open")
    assert (study.state, len(study.sheet())) == (("collecting", 2), 20)


def test_a_pilot_narrows_the_first_batch_and_is_not_counted_in_the_report(api):
    study = Client(api)
    rows = [{"price": 1 + n % 10, "row": n} for n in range(100)]
    content = "\n".join(["Price;Spent", *(f"{row['price']};{spent(row):.2f}" for row in rows), "3;"]).encode()
    assert study.send("pilot/", content)["counts"] == {"added": 100, "blank": 1, "invalid": 0}
    study.post("launch/")
    assert {float(row["price"]) for row in study.sheet()} <= {2.5, 3, 3.5, 4, 4.5, 5, 5.5}
    study.play()
    assert study.get("report/")["participants"] == 40
    study.send("pilot/", content, 409)


def test_a_confirmation_batch_plays_the_frozen_recommendation_against_the_control(launch):
    study = launch(batches=[60], confirmation=40, control={"treatment": {"price": 10}, "share": 0.2})
    study.play()
    best = study.get("report/")["best"]["price"]
    assert Counter((row["arm"], float(row["price"])) for row in study.sheet()) == {
        ("confirmation", best): 20,
        ("control", 10): 20,
    }
    rows = study.sheet()
    study.play()
    means = [sum(spent(row) for row in rows if row["arm"] == arm) / 20 for arm in ("confirmation", "control")]
    assert study.get("report/")["confirmation"]["estimate"] == pytest.approx(means[0] - means[1], rel=1e-5)


@pytest.mark.parametrize(
    ("late", "words"),
    [
        (lambda row: 250_000 if row["row"] == "33" else spent(row), "Row 4: spent is 250,000, far from the rest"),
        (lambda row: 100 * spent(row), "Row 2: spent seems to be in other units"),
    ],
    ids=["wild", "cents"],
)
def test_late_values_that_would_have_held_their_batch_need_accepting(launch, late, words):
    study = launch(batches=[40])
    rows = study.sheet()
    study.send("uploads/", results(rows[:30]))
    study.post("batches/1/close/")
    (error,) = study.send("uploads/", results(rows[30:], late), 400)["errors"]
    assert error["message"].startswith(words)
    assert study.get("report/")["participants"] == 30
    study.send("uploads/", results(rows[30:], late), **{error["settled_by"]: "true"})
    study.send("uploads/", results(rows[30:]), replace="true")
    assert study.get("report/")["participants"] == 40
