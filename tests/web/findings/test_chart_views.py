import gzip

from experiments_app.models import Membership
from experiments_app.reads import queries
from tests.studies import launched
from tests.web.reading import address


def test_a_chart_that_is_remembered_is_sent_alike_and_only_to_its_study_s_readers(client, owner):
    study, other = launched(owner), launched(owner)
    decision = queries.decisions(study).last().pk
    chart = address("chart", study, decision, "cubes")
    compressed, plain = client.get(chart, headers={"Accept-Encoding": "gzip"}), client.get(chart)
    assert (compressed["Content-Encoding"], plain.get("Content-Encoding")) == ("gzip", None)
    assert gzip.decompress(compressed.content) == plain.content
    assert b"<svg" in plain.content
    assert client.get(address("chart", other, decision, "cubes")).status_code == 404
    Membership.objects.update(role="field")
    assert client.get(chart).status_code == 403
