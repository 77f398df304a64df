"""No page offers a link or a button that its reader may not use."""

import re
from functools import partial
from urllib.parse import urljoin

import pytest
from django.contrib.messages import ERROR, get_messages

from experiments_app.models import Study
from experiments_app.services.running import simulations
from tests.access.visiting import STATUSES, parts_of
from tests.crawling import Markup, crawl
from tests.web.reading import words

# Slow to draw or to pack, and offered only on pages that need the same ability.
HEAVY = re.compile(r"/decisions/|report\.html|bundle\.zip|\?tool=")


def refusals(visitor, study):
    """The links and forms that end in a refusal of the role, or in one that says the study is archived."""
    pages = crawl(partial(visitor.ask, "GET"), f"/studies/{study.pk}/", lambda link: not HEAVY.search(link))
    forms = {
        (given.get("method", "get").upper(), urljoin(address, given.get("action", "")))
        for address, page in pages.items()
        if page.status_code == 200 and page["Content-Type"].startswith("text/html")
        for tag, given in Markup(page.text).tags
        if tag == "form" and given.get("action") != "/accounts/logout/"
    }
    answers = pages | {form: visitor.ask(*form) for form in forms}
    found = [asked for asked, answer in answers.items() if answer.status_code >= 400 or is_put_off(answer)]
    # An empty form is turned down before the archive is asked, so there such forms must be absent.
    changes = re.compile(r"/(uploads|amend|stop|deadline|void|close|retract|edit|pilot|launch)/")
    return found + [asked for asked in answers if study.archived and changes.search(str(asked))]


def is_put_off(answer):
    return any(each.level == ERROR and "archived" in each.message for each in get_messages(answer.wsgi_request))


@pytest.mark.parametrize("status", [*STATUSES, "example"])
def test_every_link_and_form_is_open_to_whoever_is_shown_it(team, status):
    if status == "example":
        study = team.join(simulations.start_example(user=team.owner, example="price"))
    else:
        study = team.study(status)
    if status == "collecting":
        parts_of(study, team["field"].user)
    assert {role: found for role in ("analyst", "field", "viewer") if (found := refusals(team[role], study))} == {}
    Study.objects.update(archived=True)
    study.refresh_from_db()
    assert {role: found for role in ("owner", "field") if (found := refusals(team[role], study))} == {}


def test_the_list_gives_the_role_and_keeps_archived_studies_apart(team):
    team.study("draft")
    Study.objects.update(name="Last year", archived=True)
    team.study("draft")
    live, _, archived = words(team["viewer"].ask("GET", "/")).partition("Archived: 1")
    assert re.search("Price of a water filter Not launched yet .* your role: viewer", live)
    assert ("Last year" in live, "Last year" in archived) == (False, True)
