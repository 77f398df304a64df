"""Every chart, on whatever page, is followed by its numbers as a table."""

import re
from pathlib import Path

import pytest
from django.conf import settings

from experiments_app.reads import queries
from experiments_app.web.findings import drawings, stored, tables
from tests.studies import draft, launched, play_batch
from tests.web.reading import address

PAGES = ("study", "report", "report-file", "what-if")
# A chart, up to the end of the first thing after it that can be opened.
CHART = re.compile(r'<figure class="chart.*?</details>', re.DOTALL)


def finished(owner, factors):
    more = [{"name": f"dose{n}", "low": 0, "high": 120, "step": 10} for n in range(1, factors)]
    price = {"name": "price", "low": 1, "high": 10, "step": 0.5}
    study = launched(owner, factors=[price, *more], objective={"formula": "spent - price"})
    return play_batch(play_batch(study, owner), owner)


@pytest.mark.parametrize("factors", [1, 2])
def test_each_chart_is_followed_by_a_table_of_its_own(client, owner, factors):
    study = finished(owner, factors)
    for name in PAGES:
        page = client.get(address(name, study)).getvalue().decode()
        charts = CHART.findall(page)
        assert 0 < len(charts) == len(re.findall(r'<img [^>]*alt="[^"]', page)), name
        for chart in charts:
            if fetched := re.search(r'hx-get="([^"]+)/"', chart):
                assert f'src="{fetched[1]}.svg' in chart
            assert re.search(r"<td[^>]*>[^<]*\d", client.get(f"{fetched[1]}/").text if fetched else chart), name


def test_no_other_template_shows_a_chart():
    """One that does needs its page added above."""
    folder = Path(settings.TEMPLATES[0]["DIRS"][0])
    drawing = re.compile(r'<(?:svg|canvas|img [^>]*alt="[^"])')
    showing = {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*.html")
        if drawing.search(path.read_text("utf-8"))
    }
    assert showing == {"study/picture.html", "report/figure.html", "report/what_if.html"}


def test_the_tables_of_the_maps_have_the_first_factor_down_and_the_second_across(owner):
    design = draft(owner, factors=[{"name": name, "low": 0, "high": 9} for name in "ab"]).design
    grid = {"x": [0, 9], "y": [0, 4, 9], "mean": [[1, 2], [3, 4], [5, None]], "sd": [[1, 1], [1, 2], [1, None]]}
    estimate, doubt, _ = tables.response_tables(design, {"map": grid, "slices": [], "control": None, "points": []})
    assert [estimate.header, *estimate.rows] == [
        ["a", "0", "4", "9"],
        ["0", "1.0", "3.0", "5.0"],
        ["9", "2.0", "4.0", "–"],
    ]
    assert doubt.rows[1] == ["9", "2.0", "3.9", "–"]


def test_a_long_table_of_cubes_lists_the_most_promising_and_links_to_them_all(client, owner, monkeypatch):
    monkeypatch.setattr(stored, "MOST_CUBES", 3)
    study = finished(owner, 2)
    decision = queries.decisions(study).last()
    (table,) = client.get(address("chart-numbers", study, decision.pk, "cubes")).context["tables"]
    (whole,) = client.get(table.whole).context["tables"]
    assert len(whole.rows) == len(decision.state["cubes"])
    assert f"3 of the {len(whole.rows)} cubes" in table.note
    live = [cube for cube in decision.state["cubes"] if cube["fate"] in ("live", "reinstated")]
    best = sorted(cube["estimate"] for cube in live)[-3:]
    assert sorted(float(row[3]) for row in table.rows) == pytest.approx(best, abs=0.05)


def test_the_tables_hold_every_series_that_is_drawn(owner):
    decision = queries.decisions(finished(owner, 1)).last()
    captions = {kind: [table.caption for table in drawings.numbers(decision, kind)] for kind in ("cubes", "batches")}
    assert captions == {
        "cubes": ["Cubes after batch 2", "Cubes after batch 1", "Cubes at the start"],
        "batches": ["Batch 1 by price", "Batch 2 by price", "All batches by price"],
    }
