"""How pages and files reach the browser: streamed, compressed, and kept where that is safe."""

import gzip
import re

import pytest

from experiments_app import charts, downloads
from experiments_app.models import Batch, bulk
from experiments_app.reads import queries
from experiments_app.services.intake import results as stored_results
from experiments_app.tabular.output import writing
from tests.studies import fresh, launched, play_batch, results, sheet_rows, upload

GZIP = {"Accept-Encoding": "gzip"}
CLASSIC = {
    "batches": None,
    "participants": 80,
    "rule": {"name": "classic"},
    "factors": [{"name": "price", "low": 1, "high": 10}],
}


def shorten_stretches(monkeypatch):
    monkeypatch.setattr(bulk, "ROWS_PER_FETCH", 7)
    monkeypatch.setattr(writing, "CHUNK_ROWS", 3)


@pytest.mark.parametrize("changes", [{}, CLASSIC])
def test_a_file_is_the_same_however_it_is_cut_into_stretches(client, owner, monkeypatch, changes):
    study = launched(owner, **changes)
    upload(study, owner, results(sheet_rows(study)[5:]))
    endings = ["data.csv", "batches/1/sheet.csv", "batches/1/sheet/survey-solutions/"]
    whole = [client.get(f"/studies/{study.pk}/{ending}").getvalue() for ending in endings]
    shorten_stretches(monkeypatch)
    assert [client.get(f"/studies/{study.pk}/{ending}").getvalue() for ending in endings] == whole


def test_the_data_file_is_of_the_moment_at_which_it_was_asked_for(owner, monkeypatch):
    study = launched(owner)
    rows = sheet_rows(study)
    first = upload(study, owner, results(rows[:30]))
    before = downloads.data_csv(fresh(study)).getvalue()
    shorten_stretches(monkeypatch)
    under_way = downloads.data_csv(fresh(study))
    stored_results.retract(study=study, user=owner, upload_id=first.pk, reason="The wrong file.")
    play_batch(study, owner)
    assert under_way.getvalue() == before != downloads.data_csv(fresh(study)).getvalue()


def test_a_sheet_that_is_deleted_under_its_download_does_not_end_as_if_whole(owner, monkeypatch):
    study = launched(owner)
    shorten_stretches(monkeypatch)
    under_way = downloads.sheet_csv(study, queries.batch(study, 1))
    queries.batch(study, 1).delete_with_rows()
    with pytest.raises(Batch.DoesNotExist):
        under_way.getvalue()


def test_a_table_is_compressed_unless_it_repeats_the_query_and_has_a_length_over_old_http(client, owner):
    address = f"/studies/{launched(owner).pk}/batches/1/sheet.csv"
    plain = client.get(address).getvalue()
    assert gzip.decompress(client.get(address, headers=GZIP).getvalue()) == plain
    assert client.get(f"{address}?link=guess", headers=GZIP).getvalue() == plain
    old = client.get(address, headers=GZIP, SERVER_PROTOCOL="HTTP/1.0")
    assert (old.getvalue(), int(old["Content-Length"])) == (plain, len(plain))
    assert "Content-Length" in client.get(address.replace("csv", "xlsx"), headers=GZIP)


def test_a_chart_is_drawn_once_and_its_page_is_light(client, owner, monkeypatch):
    study = play_batch(launched(owner), owner)
    page = client.get(f"/studies/{study.pk}/", headers=GZIP).content
    parts = re.findall(r'(?:src|<link [^>]*href)="([^"]+)"', gzip.decompress(page).decode())
    first = {address: client.get(address, headers=GZIP) for address in parts}
    assert sum("/decisions/" in address for address in parts) == 2
    assert len(page) + sum(len(each.getvalue()) for each in first.values()) < 100_000
    monkeypatch.delattr(charts, "render")
    for address in parts:
        if "?v=" in address:
            assert int(re.search(r"max-age=(\d+)", first[address]["Cache-Control"])[1]) > 24 * 3600
        else:
            assert client.get(address, headers=GZIP).content == first[address].content


def test_no_shared_cache_may_keep_a_page_or_a_download(client, owner):
    study = launched(owner)
    for ending in ("", "data.csv", "batches/1/sheet.csv", "batches/1/sheet.xlsx", "bundle.zip"):
        response = client.get(f"/studies/{study.pk}/{ending}")
        assert (response.status_code, response["Cache-Control"]) == (200, "private")
