import pytest

from experiments_app.engine import Design
from experiments_app.engine.examples import EXAMPLES
from experiments_app.engine.report import empty_report
from experiments_app.prose.methods import methods

PRICE, MAIZE = EXAMPLES["price"].document, EXAMPLES["fertiliser"].document


def paragraphs(document, **found):
    report = empty_report() | {"participants": 360, "batches": 3} | found
    return " ".join(methods(Design.from_dict(document), report, {}, 0, 0))


@pytest.mark.parametrize(
    ("document", "clusters", "sample", "randomised"),
    [
        (PRICE, None, "results from 360 participants,", "participants"),
        (MAIZE, None, "results from 360 plots,", "plots"),
        (PRICE | {"roster": {"id": "id", "cluster": "village"}}, 12, "results from 360 participants in 12", "clusters"),
        (MAIZE | {"roster": {"id": "id", "reusable": True}}, None, "360 results from plots that could be in", "plots"),
    ],
)
def test_what_was_counted_and_randomised_goes_by_its_own_name(document, clusters, sample, randomised):
    text = paragraphs(document, clusters=clusters)
    assert f"We analysed {sample}" in text
    assert f"generator randomised {randomised} " in text


def test_the_evidence_needed_for_a_difference_is_stated():
    assert "Bayes factor against a flat response is above 6." in paragraphs(PRICE)
