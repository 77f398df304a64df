"""Random walks through the API over random designs, checking after every step what must always hold."""

import json

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from experiments_app.engine import Design, Experiment, narrowing
from experiments_app.engine.geometry.space import Space
from experiments_app.engine.sheet import Shortfall
from experiments_app.services.team.accounts import issue_token
from experiments_app.services.work import worker
from tests.remote import parse
from tests.studies import DESIGN

FACTORS = [
    {"low": 1, "high": 10},
    {"low": 0, "high": 300, "step": 10},
    {"low": 0.001, "high": 1000, "scale": "log"},
    {"low": 1, "high": 64, "step": 1, "scale": "log"},
    {"values": [1, 2]},
    {"values": [-5, 0, 0.5, 3, 100]},
    {"values": [1, 10, 100, 1000], "scale": "log"},
    {"low": 1e-9, "high": 5e-9},
    {"low": -1e9, "high": 3e9, "step": 1e8},
    {"low": 0.1, "high": 0.75, "step": 0.05},
]
OUTCOMES = [{"name": "y", "kind": "number"}, {"name": "took", "kind": "binary"}]
UNITS = 240


def pick(rng, options):
    return options[rng.integers(len(options))]


def ends(factor):
    values = factor.get("values") or [factor["low"], factor["high"]]
    return values[0], values[-1]


def random_design(rng):
    factors = [{"name": name} | pick(rng, FACTORS) for name in "abc"[: pick(rng, [1, 1, 1, 2, 2, 3])]]
    low, high = ends(factors[0])
    layouts = [{"stratum": "district", "covariates": ["income"]}, {"cluster": "village"}, {"reusable": True}]
    layouts += [{"wave": "wave"}, {"wave": "wave", "cluster": "village", "stratum": "district"}]
    optional = {
        "control": {"treatment": {factor["name"]: pick(rng, [0, ends(factor)[0]]) for factor in factors}},
        "roster": {"id": "person"} | pick(rng, layouts),
        "budget": {"cost": "1 + took", "total": pick(rng, [30, 100, 250])},
        "constraints": [f"a <= {low + 0.7 * (high - low)}"],
        "anchors": [{"treatment": {factor["name"]: ends(factor)[factor is not factors[0]] for factor in factors}}],
        "menu": pick(rng, [{"most": 2}, {"most": 5}, {"replicates": 2}]),
        "guardrail": pick(rng, ["took <= 0.5", "took >= 0.3", "took >= 2"]),
        "confirmation": pick(rng, [2, 20]),
    }
    document = {
        "factors": factors,
        "outcomes": OUTCOMES,
        "objective": {"goal": pick(rng, ["maximise", "minimise"]), "formula": pick(rng, ["y", "took", "took * y"])},
        "seed": int(rng.integers(1000)),
    }
    if rng.random() < 0.25:
        rule = {"name": "classic"} | pick(rng, [{"preset": "authors"}, {"noise": 0.1}, {"max_batches": 1}])
        document |= {"rule": rule, "participants": pick(rng, [1, 12, 150])}
    else:
        document["batches"] = [pick(rng, [1, 2, 5, 20, 20, 40, 40]) for _ in range(rng.integers(1, 5))]
    for key, value in optional.items():
        if rng.random() < (0.6 if key == "control" else 0.35) and valid(document | {key: value}):
            document[key] = value
    return document


def valid(document):
    try:
        return Design.from_dict(document)
    except ValueError:
        return None


def roster(numbers):
    return {
        "person": [f"P{n}" for n in numbers],
        "district": [f"D{n // 3 % 2}" for n in numbers],
        "village": [f"V{n // 3}" for n in numbers],
        "wave": [1 + n // 3 % 3 for n in numbers],
        "income": [n % 7 for n in numbers],
    }


def as_csv(columns):
    return "\n".join(",".join(map(str, row)) for row in [columns, *zip(*columns.values(), strict=True)]).encode()


class Walk:
    """One study, and what a careful user would remember of it. The worker may lag behind the calls."""

    def __init__(self, owner, document, seed=0):
        self.api = APIClient(HTTP_AUTHORIZATION=f"Token {issue_token(email=owner.email)}")
        self.rng, self.url = np.random.default_rng(seed), "/api/v1/studies/"
        self.url += self.post("", **document).json()["id"] + "/"
        self.scale = pick(self.rng, [1, 1, 1e-9, 1e9, 0])
        self.sheets, self.files, self.units = {}, {}, 0
        if "roster" in document:
            self.add_units()
        self.post("launch/")

    def post(self, ending, format="json", **body):
        response = self.api.post(self.url + ending, body, format=format)
        print(ending, body, response.status_code)  # shown when a walk fails
        assert response.status_code < 500
        return response

    def send(self, ending, columns, **fields):
        return self.post(ending, "multipart", file=SimpleUploadedFile("a.csv", as_csv(columns)), **fields)

    def get(self, ending=""):
        response = self.api.get(self.url + ending)
        assert response.status_code == 200
        return parse(response.getvalue()) if ending.endswith(".csv") else response.json()

    @property
    def current(self):
        return self.get()["current_batch"] or 1

    def answer(self, rows):
        low, high = ends(self.get()["design"]["factors"][0])
        along = np.clip((np.array([float(row["a"]) for row in rows]) - low) / (high - low), 0, 1)
        y = self.scale * (5 - 8 * (along - 0.4) ** 2 + self.rng.normal(size=len(rows)))
        return {"y": [float(f"{value:.6e}") for value in y], "took": (self.rng.random(len(rows)) < along) * 1}

    def upload(self, number=None, share=1):
        rows = [row for row in self.sheets.get(number or self.current, ()) if self.rng.random() < share]
        ids, results = [row["assignment_id"] for row in rows], self.answer(rows)
        response = self.send("uploads/", {"assignment_id": ids} | results, replace=True)
        assert response.status_code == 201 or not rows, response.content
        if rows:
            self.files[response.json()["id"]] = dict(zip(ids, zip(*results.values(), strict=True), strict=True))
        return results

    def upload_some(self):
        self.upload(pick(self.rng, [None, *self.sheets]), pick(self.rng, [0.1, 0.6, 1]))

    def close(self):
        self.post(f"batches/{self.current}/close/", recheck=bool(self.rng.random() < 0.2))

    def retract(self):
        upload = pick(self.rng, list(self.files) or [0])
        if self.post(f"uploads/{upload}/retract/", reason="The wrong file").status_code == 200:
            del self.files[upload]

    def void(self):
        number = self.current
        if self.post(f"batches/{number}/void/", reason="Lost", not_fielded=True).status_code == 200:
            del self.sheets[number]

    def add_units(self):
        self.send("roster/", roster(range(self.units, self.units + UNITS)))
        self.units += UNITS

    def shrink(self):
        self.post("shrink/")

    def finish(self):
        self.post("finish/", reason="The season is over")

    def amend(self):
        design, rng = self.get()["design"], self.rng
        first, *rest = design["factors"]
        (low, high), scale = ends(first), {key: first[key] for key in ("name", "scale") if key in first}
        span, sizes = high - low, design.get("batches", [])
        ranges = [{"low": low, "high": high + span}, {"low": low + span / 2, "high": high, "step": span / 8}]
        ranges += [{"values": [low, low + span / 4, high]}, {"low": high + 5 * span, "high": high + 6 * span}]
        changes = [{"factors": [scale | each, *rest]} for each in ranges]
        changes += [{"constraints": each} for each in (None, [f"a >= {low + span / 2}"], [f"a <= {low}"])]
        changes += [{"batches": [*sizes, 20]}, {"batches": sizes[:-1]}, {"participants": pick(rng, [5, 100, 300])}]
        changes += [{"confirmation": pick(rng, [None, 10])}, {"menu": pick(rng, [None, {"replicates": 3}])}]
        changes += [{"budget": pick(rng, [None, {"cost": "1 + took", "total": 150}])}, {"anchors": None}]
        self.post("amendments/", changes=pick(rng, changes), reason="A change of plan")

    def check(self):
        study = self.get()
        assert study["status"] != "failed", study["error"]
        if study["status"] == "draft":
            return
        design, data = Design.from_dict(study["design"]), self.get("data.csv")
        for number in {int(row["batch"]) for row in data}:
            sheet = self.get(f"batches/{number}/sheet.csv")
            if number not in self.sheets:
                check_deliverable(design, [row for row in sheet if row["arm"] != "control"])
            assert self.sheets.setdefault(number, sheet) == sheet
        assert len(data) == sum(map(len, self.sheets.values()))
        latest = {key: values for file in self.files.values() for key, values in file.items()}
        assert {row["assignment_id"]: (float(row["y"]), int(row["took"])) for row in data if row["y"]} == latest
        if design.roster and not design.roster.reusable:
            assert len({row["person"] for row in data}) == len(data)
        if study["status"] in ("finished", "waiting"):
            check_report(design, self.get("report/"), data)


def check_deliverable(design, rows):
    space = Space.of(design)
    treatments = np.array([[float(row[name]) for name in space.names] for row in rows]).reshape(-1, space.d)
    assert space.allowed(treatments).all()
    for factor, values in zip(design.factors, treatments.T, strict=True):
        assert ((factor.bounds[0] <= values) & (values <= factor.bounds[1])).all()
        assert not factor.values or np.isin(values, factor.values).all()
        if factor.step:
            steps = (values - factor.low) / factor.step
            assert steps == pytest.approx(np.round(steps), abs=1e-6)


def check_report(design, report, data):
    """With no sheet out, the report rests on every result."""
    json.dumps(report, allow_nan=False)
    results = [row for row in data if row["objective"]]
    if report["best"] is None:
        assert not report["participants"]
        return
    assert report["participants"] == len(results)
    assert report["gain"]["low"] <= report["gain"]["estimate"] <= report["gain"]["high"]
    assert any(all(box[k][0] <= v <= box[k][1] for k, v in report["best"].items()) for box in report["region"])
    if report["control_wins"]:
        assert report["best"] == design.control.treatment
    else:
        check_deliverable(design, [report["best"]])


STEPS = [*["upload"] * 4, *["upload_some", "close", "amend"] * 3, "retract", "retract", "void", "void"]
STEPS += ["shrink", "shrink", "finish", "add_units"]
SEEDS = range(4)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_of_steps_keeps_the_sheets_the_results_and_the_report_sound(owner, seed):
    rng = np.random.default_rng(seed)
    walk = Walk(owner, random_design(rng), seed)
    for _ in range(18):
        walk.check()
        getattr(walk, pick(rng, STEPS))()
        if rng.random() < 0.8:
            worker.run_owed_jobs()
    worker.run_owed_jobs()
    walk.check()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_library_and_the_app_give_the_same_sheets_and_report(owner, seed):
    document = random_design(np.random.default_rng([seed, 1]))
    walk, design = Walk(owner, document, seed), Design.from_dict(document)
    columns = roster(range(UNITS))
    experiment = Experiment(design, design.roster and {name: columns[name] for name in design.roster.analysed})
    while not experiment.finished:
        walk.check()
        try:
            sheet = experiment.ask()
        except Shortfall:
            assert walk.get()["status"] in ("waiting", "draft")
            break
        rows = walk.sheets[walk.current]
        assert [[float(row[name]) for name in sheet.factors] for row in rows] == sheet.treatments.tolist()
        experiment.tell(walk.upload())
        worker.run_owed_jobs()
        if walk.get()["status"] == "review":
            walk.post(f"batches/{walk.current}/close/")
            worker.run_owed_jobs()
    assert walk.get("report/") == experiment.report()


def test_a_retry_sees_the_retraction_of_the_file_that_made_the_analysis_fail(owner, monkeypatch):
    walk = Walk(owner, DESIGN | {"factors": [{"name": "a"} | FACTORS[0]], "outcomes": OUTCOMES})
    walk.check()
    walk.upload()
    with monkeypatch.context() as broken:
        broken.setattr(narrowing, "decide", lambda *_: 1 / 0)
        worker.run_owed_jobs()
    assert walk.get()["status"] == "failed"
    walk.retract()
    walk.upload(share=0.5)
    walk.post("retry/")
    worker.run_owed_jobs()
    (kept,) = walk.files.values()
    assert walk.get("report/")["participants"] == len(kept) < 40
