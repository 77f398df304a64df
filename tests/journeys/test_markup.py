"""A browser shows users' markup as text, draws the charts that hold it, and keeps figures in their order."""

from tests.inputs.test_markup import LINE, TEXT
from tests.processes import wait_until
from tests.remote import RemoteStudy
from tests.studies import DESIGN, results

SCRIPTED = "<img src=x onerror=alert(1)><script>alert(1)</script>"
# Whether the digits of each 95% interval on the page run from left to right, as the browser has laid them out.
IN_ORDER = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
    while (walker.nextNode()) for (const match of walker.currentNode.data.matchAll(/\\(95% i/g)) {
        const lefts = [0, 1, 2, 3].map(step => {
            const range = new Range();
            range.setStart(walker.currentNode, match.index + step);
            range.setEnd(walker.currentNode, match.index + step + 1);
            return range.getBoundingClientRect().left;
        });
        found.push(lefts.every((left, at) => !at || left > lefts[at - 1]));
    }
    return found;
}"""


def test_markup_is_shown_and_never_run(signed_in, server, tmp_path):
    page, dialogs = signed_in.page, []
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    factors, outcomes = [DESIGN["factors"][0] | {"unit": LINE}], [{"name": "spent", "unit": "\u202eريال"}]
    study = RemoteStudy(server, DESIGN | {"name": SCRIPTED + LINE, "factors": factors, "outcomes": outcomes})
    study.call("POST", "launch/")
    study.call("POST", "uploads/", 201, files={"file": ("<leak>.csv", results(study.table("batches/1/sheet.csv")))})
    study.settled()
    study.call("POST", "finish/", json={"reason": SCRIPTED + TEXT})
    wait_until(lambda: study.call("GET", "report/details/").json()["state"] == "ready")
    home = f"{server.url}/studies/{study.path}"
    (report := tmp_path / "report.html").write_bytes(page.request.get(f"{home}report.html").body())
    # The downloaded report has no server's content policy to fall back on.
    for address in [server.url, home, f"{home}design/", f"{home}results/", f"{home}report/", report.as_uri()]:
        page.goto(address)
        signed_in.sees(SCRIPTED)
        assert page.locator("leak, [leak], [onerror]").count() == 0
        for image in page.locator("img").all():
            assert image.evaluate("image => (image.loading = 'eager', image.decode().then(() => image.naturalWidth))")
    assert set(page.evaluate(IN_ORDER)) == {True}
    assert dialogs == []
