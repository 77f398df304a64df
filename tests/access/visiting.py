"""A member in each role, a study in each status, and requests that leave nothing behind."""

import re
from contextlib import contextmanager
from urllib.parse import urlencode

from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from experiments_app.models import Membership, User
from experiments_app.reads import queries
from experiments_app.services.intake import files, rosters
from experiments_app.services.planning import rehearsals
from experiments_app.services.running import batches
from experiments_app.services.team import invitations
from experiments_app.services.team.accounts import issue_token
from experiments_app.services.work import jobs, worker
from experiments_app.tabular import Choices
from tests.rehearsing import GUESS
from tests.studies import draft, fresh, results, sheet_rows, spent, upload

ROLES = ("owner", "analyst", "field", "viewer")
STATUSES = ("draft", "collecting", "analysing", "review", "failed", "waiting", "finished")
SEED = 918273645
PHONE = "+265-99-000"
FAILURE = "Singular at 86419.5"


def outcome(row):
    """From 86,400 to 86,499, as is every estimate made from them, and nothing else in the study."""
    return round(86_400 + spent(row), 3)


class Visitor:
    """Uses the pages with a session, and the API with a token."""

    def __init__(self, user=None):
        self.user, self.pages, self.api = user, Client(), Client()
        if user:
            self.pages.force_login(user)
            self.api = Client(headers={"Authorization": f"Token {issue_token(email=user.email)}"})

    def ask(self, method, address, **fields):
        """The answer, with all of it in `body`. Whatever the request changed is undone."""
        client = self.api if address.startswith("/api/") else self.pages
        cookies = client.cookies.copy()
        with undone():
            response = client.generic(method, address, urlencode(fields), "application/x-www-form-urlencoded")
            response.body = response.getvalue()
        client.cookies.clear()
        client.cookies.update(cookies)
        return response


class Team(dict):
    def __init__(self):
        names = (*ROLES, "outsider")
        super().__init__({name: Visitor(User.objects.create(email=f"{name}@example.org")) for name in names})
        self["anonymous"], self.owner = Visitor(), self["owner"].user

    def join(self, study):
        for role in ROLES[1:]:
            Membership.objects.create(study=study, user=self[role].user, role=role)
        invitations.invite(study=study, user=self.owner, role="viewer", site="http://testserver/")
        return study

    def study(self, status):
        """Past a draft, batch 1 holds the owner's results. If it is collecting, its second sheet was voided once."""
        owner, units = self.owner, 60 if status == "waiting" else 100
        layout = {"id": "household", "stratum": "district", "carry": ["phone"]}
        study = self.join(draft(owner, seed=SEED, roster=layout, batches=[40] if status == "finished" else [40, 40]))
        roster = "\n".join(["household,district,phone", *(f"H{n},{'NS'[n % 2]},{PHONE}{n}" for n in range(units))])
        rosters.add_units(
            study=study, user=owner, name="a.csv", content=roster.encode(), choices=Choices(), consent=files.Consent()
        )
        rehearsals.cancel(study=study, number=rehearsals.start(study=fresh(study), guess=GUESS).number)
        if status != "draft":
            batches.launch(study=fresh(study), user=owner)
            wild = {"9": 86_400_000} if status == "review" else {}
            upload(study, owner, results(sheet_rows(study), lambda row: wild.get(row["row"], outcome(row))))
        if status == "failed":
            jobs.fail(jobs.claim(), FAILURE)
        elif status != "analysing":
            worker.run_owed_jobs()
        if status == "collecting":
            batches.void_sheet(study=study, user=owner, number=2, reason="Misprinted", not_fielded=True)
            worker.run_owed_jobs()
            upload(study, self["field"].user, results(sheet_rows(study)[:3], lambda row: 5))
        assert fresh(study).status == status
        return fresh(study)


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def routes(patterns=None, before="/"):
    """Every URL of the site, as `/studies/<study_id>/batches/<number>/`."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = before + re.sub(r"<\w+:", "<", str(each.pattern))
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


def parts_of(study, sender):
    """Something real for each part of a route, where the study has it."""
    parts = {"study_id": study.pk, "number": 1, "index": 0, "tool": "redcap", "kind": "cubes", "format": "svg"}
    found = {
        "decision_id": queries.decisions(study).last(),
        "upload_id": queries.uploads(study).last(),
        "member_id": study.memberships.get(role="viewer"),
        "invitation_id": study.invitations.first(),
        "batch_id": queries.voided_batches(study).last(),
    }
    if study.status != "draft":
        content = results(sheet_rows(study, 1), lambda row: 1)  # every row contradicts the owner's
        found["file_id"] = files.hold_file(study=study, user=sender, name="week 1.csv", content=content)
        study.waiting_files.update(progress=0.5)
    return parts | {name: row.pk for name, row in found.items() if row}


def filled(route, parts):
    return re.sub(r"<(\w+)>", lambda part: str(parts[part[1]]), route)
