"""Every page of the site, in every state and as each role gets it."""

import re
from dataclasses import dataclass
from unittest import mock

from django.contrib.auth.models import AnonymousUser
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client, RequestFactory, override_settings

from experiments_app.models import Batch, Study
from experiments_app.services.running import batches, simulations
from experiments_app.services.team import accounts, invitations, limits, passwords
from experiments_app.services.work import jobs, outages, worker
from experiments_app.transport import failures
from experiments_app.web.intake import upload_page
from tests import rehearsing
from tests.access.visiting import STATUSES, Team, Visitor, filled, outcome, parts_of, routes, undone
from tests.studies import draft, fresh, play_batch, results, sheet_rows, upload

STUDY = "/studies/<study_id>/"
STUDY_PAGES = [
    route for route in routes() if route.startswith(STUDY) and route.endswith("/") and "<format>" not in route
]
OVERVIEWS = [STUDY, f"{STUDY}results/", f"{STUDY}team/"]
CLUSTERED = {
    "name": "Bed net subsidy in Machinga and Zomba",
    "factors": [{"name": "price", "unit": "kwacha", "low": 1, "high": 10, "step": 0.5}],
    "batches": [16, 16],
    "control": {"treatment": {"price": 10}, "share": 0.2},
    "budget": {"cost": "200 + 100 / price", "total": 100_000},
    "roster": {"id": "household", "stratum": "district", "cluster": "village", "carry": ["phone"]},
}
VILLAGES = "\n".join(
    ["household,district,village,phone", *(f"H{n},{'NS'[n // 3 % 2]},V{n // 3},099 {n}" for n in range(120))]
).encode()


@dataclass(frozen=True, eq=False, repr=False)
class Page:
    state: str
    address: str
    html: str
    templates: list[str]

    def __str__(self):
        return f"{re.sub('/[-0-9a-f]{36}', '', self.address)} ({self.state})"


class Sweep:
    """Gathers `pages`. `drawing` is shown each while its study exists, to fetch its charts."""

    def __init__(self, drawing=None):
        self.pages, self.drawing, self.client = [], drawing, Client()
        self.keep("first start", Visitor().ask("GET", f"/setup/{accounts.setup_token()}/"))
        self.team = Team()
        self.client, self.owner = self.team["owner"].pages, self.team.owner
        self.site("no studies")
        for status in STATUSES:
            with undone():
                self.status(status)
        for part in (self.fieldwork, self.example, self.rehearsal, self.accounts, self.errors):
            with undone():
                part()

    def keep(self, state, response, address=None):
        """Redirects, downloads and fragments of pages are passed over."""
        whole = response.get("Content-Type", "").startswith("text/html") and "Content-Disposition" not in response
        if whole and "<html" in response.text:
            templates = [each.name for each in getattr(response, "templates", [])] or [f"{state}.html"]
            self.pages.append(Page(state, address or response.wsgi_request.get_full_path(), response.text, templates))
            if self.drawing:
                self.drawing(self.client, response.text)

    def visit(self, state, role, addresses):
        for address in addresses:
            if (response := self.team[role].ask("GET", address)).status_code not in (403, 404, 405):
                assert response.status_code < 400, address
                self.keep(f"{state}, {role}", response)

    def send(self, state, address, client=None, **fields):
        self.keep(state, response := (client or self.client).post(address, fields, follow=True))
        return response.wsgi_request.path

    def site(self, state):
        fixed = [route for route in routes() if "<" not in route and not route.startswith(("/api/", "/healthz"))]
        self.visit(state, "owner", [*fixed, "/api/v1/docs/"])
        self.visit(state, "anonymous", fixed)

    def study(self, state, study, roles=("field", "viewer"), pages=STUDY_PAGES):
        """All of its pages for the owner, and for other roles those that differ most."""
        study = fresh(study)
        with undone():
            Study.objects.update(archived=False)  # finding the parts uploads a file
            parts = parts_of(study, self.owner) | {"number": study.current_batch or 1}
        for role in ("owner", *roles):
            wanted = pages if role == "owner" else OVERVIEWS
            known = [route for route in wanted if set(re.findall(r"<(\w+)>", route)) <= set(parts)]
            self.visit(state, role, ["/", *(filled(route, parts) for route in known)])

    def status(self, status):
        study = self.team.study(status)
        self.study(status, study)
        if status == "review":
            upload(study, self.owner, results(sheet_rows(study), outcome), replace=True)
            self.study("corrected", study, (), [STUDY])
        if status == "collecting":
            for route in STUDY_PAGES:
                if route.endswith(("/stop/", "/void/", "/deadline/", "/erase/", "/delete/", "/team/")):
                    self.send("sent empty", filled(route, {"study_id": study.pk, "number": 2}))
            self.send("invited", f"/studies/{study.pk}/team/", role="field")
            self.send("found", f"/studies/{study.pk}/erase/", participant="H1")
            Study.objects.update(archived=True)
            self.study("archived", study)

    def upload(self, state, study, content, purpose="results"):
        file = SimpleUploadedFile("week 1.csv", content)
        return self.send(state, f"/studies/{study.pk}/uploads/", file=file, purpose=purpose)

    def fieldwork(self):
        study = self.team.join(draft(self.owner, **CLUSTERED))
        self.study("no units", study, (), [STUDY, f"{STUDY}roster/"])
        self.upload("a pilot", study, b"price,spent\n2,5\n3,6\n40,1", "pilot")
        preview = self.upload("a roster", study, VILLAGES, "roster")
        self.send("roster saved", f"{preview}confirm/")
        batches.launch(study=fresh(study), user=self.owner)
        at = {"day": "2099-03-01", "time": "18:00", "zone": "Africa/Blantyre", "share": "80"}
        self.send("deadline set", f"/studies/{study.pk}/batches/1/deadline/", **at)
        self.study("clustered", study)
        self.visit("links", "field", [f"/studies/{study.pk}/batches/1/tools/?tool=links"])
        rows = sheet_rows(study)
        self.upload("unreadable", study, b"\x89PNG\r\n\x1a\n\0\0")
        self.upload("other columns", study, b"name,age\nx,3")
        self.upload("faults", study, results([*rows[:9], rows[0] | {"assignment_id": "X"}]) + b" kg")
        self.upload("words", study, results(rows[:9], lambda row: "Lots"))
        self.send("results saved", self.upload("clean", study, results(rows[:9])) + "confirm/")
        self.visit("partly in", "field", [f"/studies/{study.pk}/{ending}" for ending in ("", "batches/1/owed/")])
        with mock.patch.object(upload_page, "_is_large", return_value=True):
            self.send("saving a large file", self.upload("a large file", study, results(rows)) + "confirm/")
        self.upload("corrections", study, results(rows[:12], lambda row: 3))
        Batch.objects.update(deadline="2020-03-01T16:00Z")
        self.study("overdue", study, pages=[STUDY, f"{STUDY}batches/<number>/close/"])
        play_batch(study, self.owner)
        play_batch(study, self.owner)
        self.study("clustered and finished", study, ())

    def example(self):
        study = self.team.join(simulations.start_example(user=self.owner, example="fertiliser"))
        self.study("example", study, (), [STUDY])
        simulations.simulate_results(study=fresh(study), user=self.owner, number=1)
        worker.run_owed_jobs()
        self.study("example after a batch", study, ())

    def rehearsal(self):
        study = draft(self.owner)
        addresses = [f"/studies/{study.pk}/", f"/studies/{study.pk}/rehearsal/"]
        self.visit("not rehearsed", "owner", addresses)
        rehearsing.start(study)
        self.visit("rehearsing", "owner", addresses)
        with undone():
            jobs.fail(jobs.claim(), "LinAlgError: Singular matrix")
            self.visit("rehearsal failed", "owner", addresses)
        worker.run_owed_jobs()
        self.visit("rehearsed", "owner", addresses)

    @override_settings(SENDS_MAIL=True)
    def accounts(self):
        study = self.team.join(draft(self.owner))
        link = invitations.invite(study=study, user=self.owner, role="field", site="/").link
        for role in ("anonymous", "outsider", "owner"):
            self.visit("invited", role, [link])
        self.send("sent empty", link, Client())
        self.visit("with mail", "field", [f"/studies/{study.pk}/emails/", "/accounts/confirm/unknown/"])
        self.visit("reset", "anonymous", [passwords.reset_path(self.owner)])
        self.send("wrong password", "/accounts/login/", Client(), login=self.owner.email, password="wrong")
        self.send("new token", "/accounts/", name="nightly upload", days=7)
        for address in ("/studies/new/", "/studies/import/", "/accounts/password/"):
            self.send("sent empty", address)

    def errors(self):
        study, request = self.team.join(draft(self.owner)), RequestFactory().get("/")
        request.user = AnonymousUser()
        self.keep("400", failures.bad_request(request, ValueError()), "/")
        self.keep("403", self.team["field"].ask("GET", f"/studies/{study.pk}/design/"))
        self.send("403, expired", "/accounts/login/", Client(enforce_csrf_checks=True))
        self.keep("404", self.team["outsider"].ask("GET", f"/studies/{study.pk}/"))
        self.keep("404, spent", self.team["anonymous"].ask("GET", "/invitations/spent/"))
        for _ in range(limits.LETTERS_TO_ADDRESS.most):
            self.client.post("/accounts/confirm/")
        self.send("429", "/accounts/confirm/")
        self.keep("500", failures.server_error(request), "/")
        for outage in outages.Outage:
            self.keep("503", failures.outage_response(outage, "/"), "/")
