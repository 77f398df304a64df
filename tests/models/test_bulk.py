import pytest

from experiments_app.models import Unit, bulk


@pytest.mark.django_db
@pytest.mark.parametrize("size", [0, 1, 165, 166, 167, 400])
def test_rows_written_in_bulk_come_back_whatever_their_number(size, monkeypatch):
    monkeypatch.setattr(bulk, "ROWS_PER_FETCH", 150)
    rows = [(key, f"é{key}%s", "", "", f"[{key}.1, null]", "[]") for key in range(size)]
    bulk.insert(Unit, ["id", "label", "stratum", "cluster", "covariates", "carried"], rows)
    labels, covariates = bulk.columns(Unit.objects.order_by("pk"), "label", "covariates")
    assert (labels, covariates) == ([row[1] for row in rows], [[float(f"{key}.1"), None] for key in range(size)])
