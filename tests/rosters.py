"""Shortcuts for studies with a roster."""

from experiments_app.services.intake import files, rosters
from experiments_app.services.running import batches
from experiments_app.tabular import Choices
from tests.studies import draft, fresh

LAYOUT = {"id": "person", "stratum": "district", "covariates": ["age"], "carry": ["name", "phone", "neighbour"]}


def people(count, start=0):
    return [
        {"person": f"HH-{n:05}x", "district": ["North", "South"][n % 2], "age": 20 + n / 8}
        | {"name": f"Given{n} Family{n}", "phone": f"0999{n:06}", "neighbour": f"HH-{n + 1:05}x"}
        for n in range(start, start + count)
    ]


def add(study, user, rows, name="roster.csv", **consent):
    content = "\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]).encode()
    consent = files.Consent(**consent)
    return rosters.add_units(
        study=fresh(study), user=user, name=name, content=content, choices=Choices(), consent=consent
    )


def running(user, rows, layout=LAYOUT, **changes):
    study = draft(user, roster=layout, **changes)
    add(study, user, rows)
    batches.launch(study=fresh(study), user=user)
    return fresh(study)
