"""Shortcuts for taking a study through its steps without a browser."""

from experiments_app import downloads
from experiments_app.engine import Design
from experiments_app.models import Study
from experiments_app.reads import queries
from experiments_app.services.intake import files, uploads
from experiments_app.services.planning import drafts
from experiments_app.services.running import batches
from experiments_app.services.work import worker
from experiments_app.tabular import Choices
from tests.remote import parse

DESIGN = {
    "name": "Price of a water filter",
    "factors": [{"name": "price", "unit": "dollars", "low": 1, "high": 10, "step": 0.5}],
    "outcomes": [{"name": "spent", "kind": "number"}],
    "batches": [40, 40],
    "seed": 1,
}


def fresh(study):
    return Study.objects.get(pk=study.pk)


def draft(user, **changes):
    return drafts.create_study(user=user, design=Design.from_dict(DESIGN | changes))


def launched(user, **changes):
    study = draft(user, **changes)
    batches.launch(study=study, user=user)
    return fresh(study)


def sheet_rows(study, number=None):
    study = fresh(study)
    return parse(downloads.sheet_csv(study, queries.batch(study, number or study.current_batch)).getvalue())


def data_rows(study):
    return parse(downloads.data_csv(fresh(study)).getvalue())


def spent(row):
    """Peaks at a price of 4, with a wobble that stands in for noise."""
    return round(20 - (float(row["price"]) - 4) ** 2 / 3 + int(row["row"]) * 7 % 5 / 4, 3)


def results(rows, answer=spent, column="spent"):
    return "\n".join([f"assignment_id,{column}", *(f"{row['assignment_id']},{answer(row)}" for row in rows)]).encode()


def upload(study, user, content, choices=None, **consent):
    return uploads.upload_results(
        study=fresh(study),
        user=user,
        name="results.csv",
        content=content,
        choices=choices or Choices(),
        consent=files.Consent(**consent),
    )


def play_batch(study, user):
    upload(study, user, results(sheet_rows(study)))
    worker.run_owed_jobs()
    return fresh(study)
