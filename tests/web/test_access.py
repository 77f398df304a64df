"""Every page, crossed with an outsider and an anonymous visitor."""

import pytest
from django.test import Client
from django.urls import URLResolver, reverse

from experiments_app import queries
from experiments_app.models import Event, Study, WaitingFile
from experiments_app.services import batches, files, worker
from experiments_app.web import urls
from tests.studies import launched, play_batch, results, sheet_rows

PUBLIC = {"setup", "account_login", "account_logout", "account_inactive"}
SIGNED_IN = {"studies", "examples", "study-new", "study-import", "design-preview", "account_change_password"}
# For each page of a study: its methods, and what follows the study in its address.
OF_A_STUDY = {
    "study": ("GET", ""),
    "study-edit": ("GET POST", ""),
    "study-design": ("GET", ""),
    "study-export": ("GET", ""),
    "study-copy": ("POST", ""),
    "study-delete": ("GET POST", ""),
    "rehearsal": ("GET POST", ""),
    "rehearsal-progress": ("GET", ""),
    "rehearsal-cancel": ("POST", ""),
    "rehearsal-apply": ("POST", ""),
    "study-fix": ("POST", ""),
    "study-launch": ("POST", ""),
    "study-shrink": ("POST", ""),
    "study-amend": ("GET POST", ""),
    "amend-preview": ("POST", ""),
    "study-stop": ("GET POST", ""),
    "roster": ("GET", ""),
    "roster-waves": ("POST", ""),
    "roster-remove": ("POST", ""),
    "pilot": ("GET", ""),
    "pilot-remove": ("POST", ""),
    "results": ("GET", ""),
    "results-retract": ("GET POST", "upload"),
    "study-progress": ("GET", ""),
    "study-retry": ("POST", ""),
    "study-data": ("GET", ""),
    "report": ("GET", ""),
    "report-file": ("GET", ""),
    "report-details": ("POST", ""),
    "report-progress": ("GET", ""),
    "what-if": ("GET", ""),
    "study-preregistration": ("GET", ""),
    "study-bundle": ("GET", ""),
    "chart-file": ("GET", "figure"),
    "batches": ("GET", ""),
    "batch": ("GET", "batch"),
    "batch-sheet": ("GET", "batch"),
    "batch-workbook": ("GET", "batch"),
    "batch-tools": ("GET", "batch"),
    "batch-tool-sheet": ("GET", "tool"),
    "study-xlsform": ("GET", ""),
    "batch-lists": ("GET", "batch"),
    "batch-packing": ("GET", "batch"),
    "batch-deadline": ("GET POST", "batch"),
    "batch-void": ("GET POST", "batch"),
    "batch-remedy": ("POST", "concern"),
    "voided-sheet": ("GET", "voided"),
    "batch-close": ("GET POST", "batch"),
    "batch-simulate": ("POST", "batch"),
    "chart": ("GET", "chart"),
    "chart-numbers": ("GET", "chart"),
    "upload-new": ("POST", ""),
    "upload": ("GET", "file"),
    "upload-choose": ("POST", "file"),
    "upload-meanings": ("POST", "file"),
    "upload-progress": ("GET", "file"),
    "upload-problems": ("GET", "file"),
    "upload-columns": ("POST", "file"),
    "upload-confirm": ("POST", "file"),
    "upload-discard": ("POST", "file"),
}


def names(patterns):
    for pattern in patterns:
        yield from names(pattern.url_patterns) if isinstance(pattern, URLResolver) else [pattern.name]


def stored():
    return [list(model.objects.values()) for model in (Study, Event, WaitingFile)]


@pytest.fixture
def study(owner):
    study = play_batch(launched(owner), owner)
    batches.void_sheet(study=study, user=owner, number=2, reason="Misprinted", not_fielded=True)
    worker.run_owed_jobs()
    return study


@pytest.fixture
def endings(study, owner):
    waiting = files.hold_file(study=study, user=owner, name="results.csv", content=results(sheet_rows(study)))
    WaitingFile.objects.update(progress=0.5)
    return {
        "": [],
        "batch": [2],
        "tool": [2, "redcap"],
        "chart": [queries.decision(study, 1).pk, "cubes"],
        "figure": [queries.decision(study, 1).pk, "cubes", "svg"],
        "file": [waiting.pk],
        "concern": [2, 0],
        "upload": [queries.uploads(study).get().pk],
        "voided": [queries.voided_batches(study).get().pk],
    }


def test_the_tables_list_every_address():
    assert sorted(names(urls.urlpatterns)) == sorted([*PUBLIC, *SIGNED_IN, *OF_A_STUDY])


@pytest.mark.parametrize("name", OF_A_STUDY)
def test_only_its_owner_reaches_a_study(client, outsider, study, endings, name):
    methods, ending = OF_A_STUDY[name]
    address, before = reverse(name, args=[study.pk, *endings[ending]]), stored()
    stranger = Client()
    stranger.force_login(outsider)
    for method in ("GET", "POST"):
        assert Client().generic(method, address).url.startswith(reverse("account_login"))
        assert stranger.generic(method, address).status_code == (404 if method in methods else 405)
    assert stored() == before
    for method in methods.split():
        assert client.generic(method, address).status_code in (200, 302)


@pytest.mark.parametrize("name", sorted(SIGNED_IN))
def test_the_other_pages_need_signing_in(db, name):
    for method in ("GET", "POST"):
        assert Client().generic(method, reverse(name)).url.startswith(reverse("account_login"))


def test_a_study_of_ones_own_is_no_way_to_anothers_charts_or_files(client, outsider, study, endings):
    own = launched(outsider, name="The outsider's study")
    client.force_login(outsider)
    before = stored()
    for name, (methods, ending) in OF_A_STUDY.items():
        if ending in ("chart", "figure", "file", "upload", "voided"):
            response = client.generic(methods.split()[-1], reverse(name, args=[own.pk, *endings[ending]]))
            assert response.status_code in (204, 404) or response.url == reverse("study", args=[own.pk])
    assert stored() == before
    assert list(client.get(reverse("studies")).context["studies"]) == [own]
