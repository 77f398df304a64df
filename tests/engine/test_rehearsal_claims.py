from experiments_app.engine import Design
from experiments_app.engine.rehearsal import Guess, plan_chunks, run_chunk, summarise
from experiments_app.prose.rehearsal import headline
from tests.engine.studies import document


def test_the_headline_says_when_an_ordinary_trial_would_more_often_be_conclusive():
    design = Design.from_dict(document(batches=[20, 200, 200]))
    guess = Guess.from_dict({"level": 10, "spread": 2, "effect": 2, "shape": "peak", "studies": 20}, design)
    results = [run_chunk(design, guess, chunk) for chunk in plan_chunks(design, guess) if chunk["plan"] == 0]
    summary = summarise(design, guess, results)
    assert summary["methods"]["adaptive"]["conclusive"] < summary["methods"]["equal_smooth"]["conclusive"] - 0.3
    assert "that trial is more likely to show that the treatments differ" in " ".join(headline(design, guess, summary))
