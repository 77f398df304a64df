"""What a rehearsal predicts, against the same design run through the API."""

import numpy as np

from experiments_app.engine import Design
from experiments_app.engine.rehearsal import Guess
from experiments_app.engine.rehearsal.imagining import guessed
from tests.api.client import Client
from tests.rehearsing import run
from tests.studies import DESIGN, results

STUDIES = 24
PLAN = {"batches": [40, 40], "control": {"treatment": {"price": 0}, "share": 0.25}}
GUESS = {"level": 20, "spread": 2, "effect": 5, "control_level": 20.5, "non_response": 0.1, "studies": STUDIES}
PRICES = np.arange(1, 10.5, 0.5)


def fielded(api, seed):
    """Only the true curve is the engine's. The answers and the scoring are worked out here."""
    design, rng = Design.from_dict(DESIGN | PLAN), np.random.default_rng([99, seed])
    truth = guessed(design, Guess.from_dict(GUESS, design), PRICES[:, None], rng)
    mean = dict(zip(PRICES, truth.moments("spent", PRICES[:, None])[0], strict=True)) | {0: GUESS["control_level"]}
    study, earned = Client(api, **PLAN, seed=seed), []

    def answer(row):
        earned.append(rng.normal(mean[float(row["price"])], GUESS["spread"]))
        return "" if rng.random() < GUESS["non_response"] else f"{earned[-1]:.4f}"

    study.post("launch/")
    for number in (1, 2):
        study.send("uploads/", results(study.sheet(number), answer))
        for _ in ("close", "accept if held for review"):
            study.post(f"batches/{number}/close/")
    assert study.state[0] == "finished"
    report = study.get("report/")
    return {
        "gap": max(mean.values()) - mean[report["best"]["price"]],
        "earned": np.mean(earned),
        "conclusive": report["conclusive"],
        "power": (report["runner_up"] or report)["gain"]["low"] > 0,
    }


def test_a_rehearsal_predicts_what_the_api_then_does(api):
    study = Client(api, **PLAN)
    api.post(study.url + "rehearsals/", GUESS, format="json")
    while not (summary := study.get("rehearsals/1/")["summary"]) or summary["studies"] < STUDIES:
        run()
    study.post("rehearsals/1/cancel/")
    predicted, runs = summary["methods"]["adaptive"], [fielded(api, seed) for seed in range(STUDIES)]
    for key in runs[0]:
        values = np.array([each[key] for each in runs], dtype=float)
        error = values.std(ddof=1) / np.sqrt(STUDIES)
        print(f"{key}: {predicted[key]:.3f} ± {predicted[f'{key}_error']:.3f}, then {values.mean():.3f} ± {error:.3f}")
        assert abs(predicted[key] - values.mean()) < 3 * np.hypot(predicted[f"{key}_error"], error), key
