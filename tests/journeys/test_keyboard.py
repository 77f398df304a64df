"""A batch from its sheet to its close, by keyboard alone in a window as narrow as a phone."""

from tests.remote import RemoteStudy, parse
from tests.studies import DESIGN, results

MOST_STOPS = 40
FOCUSED = """() => {
    const element = document.activeElement;
    return [element.ariaLabel || element.innerText, getComputedStyle(element).outlineStyle];
}"""


def test_a_batch_is_run_by_keyboard_alone(signed_in, server):
    page, study = signed_in.page, RemoteStudy(server, DESIGN)

    def choose(name):
        for _ in range(MOST_STOPS):
            page.keyboard.press("Tab")
            label, outline = page.evaluate(FOCUSED)
            if label.startswith(name):
                assert outline == "solid"
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reaches {name}")

    page.set_viewport_size({"width": 360, "height": 740})
    study.call("POST", "launch/")
    page.reload()
    choose(DESIGN["name"])
    signed_in.sees("0 of 40 results in")
    with page.expect_download() as download:
        choose("Download the sheet")
    with page.expect_file_chooser() as chooser:
        choose("File of results")
    content = results(parse(download.value.path().read_bytes())[:30])
    chooser.value.set_files({"name": "week 1.csv", "mimeType": "", "buffer": content})
    for step, seen in [
        ("Preview the results", "Save 30 results"),
        ("Save 30 results", "30 of 40 results in"),
        ("Close batch 1", "Close batch 1?"),
        ("Close and analyse", "The sheet for batch 2 is ready"),
        ("More", "Audit trail"),
        ("Audit trail", "Closed batch 1"),
    ]:
        choose(step)
        signed_in.sees(seen)
