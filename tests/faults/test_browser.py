"""What someone who is watching a page sees of an outage."""

from playwright.sync_api import expect, sync_playwright

from tests.faults.fieldwork import Fieldwork
from tests.journeys.visitor import PATIENCE, Visitor
from tests.processes import require
from tests.studies import results


def test_a_waiting_page_says_that_the_database_is_away_and_moves_on_when_it_is_back(team):
    study = Fieldwork(team)
    rows = study.launched()
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=require("chromium")).new_context()
        context.add_cookies([{"name": name, "value": value, "url": team.url} for name, value in team.cookies.items()])
        watching, arriving = Visitor(context.new_page()), Visitor(context.new_page())
        with team.holding("engine"):
            study.upload(results(rows))
            watching.page.goto(f"{team.url}/studies/{study.id}/")
            watching.sees("Analysing batch 1")
            with team.without_postgresql("fast"):
                watching.sees("database is not answering")
                arriving.page.goto(team.url)
                arriving.sees("Not available just now")
                arriving.inspect("outage")
        expect(watching.page.get_by_text("Analysing batch 1")).to_have_count(0, timeout=PATIENCE)
        expect(watching.page.get_by_text("database is not answering")).to_have_count(0)
    assert study.state() == ("collecting", 2)
