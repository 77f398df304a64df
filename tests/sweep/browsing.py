"""Showing gathered pages to a browser, with no server."""

import re
from contextlib import contextmanager
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from django.contrib.staticfiles import finders
from playwright.sync_api import sync_playwright

from tests.crawling import Markup

SCREENS = {"desktop": {"width": 1200, "height": 600}, "phone": {"width": 360, "height": 600}}  # it stays on the last
BLANK_CHART = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 400"/>'
# The pages share a head, so swapping the body saves loading the stylesheet and axe again.
SWAP = """html => {
    const page = new DOMParser().parseFromString(html, "text/html");
    document.title = page.title;
    document.body.replaceWith(page.body);
    return Promise.allSettled([...document.images].map(image => image.decode()));
}"""
SERIOUS = """async () => (await axe.run({resultTypes: ["violations"], preload: false})).violations
    .filter(each => ["serious", "critical"].includes(each.impact))
    .map(each => `${each.id}: ${each.nodes[0].html.slice(0, 120)}`)"""


def distinct(pages, marks_of):
    """Those with a template that no earlier page had, or with a new mark among their elements."""
    seen = set()
    for page in pages:
        elements = [(tag, given.get("class"), given.get("aria-invalid")) for tag, given in Markup(page.html).tags]
        marks = {*page.templates, *marks_of(elements)}
        if not marks <= seen:
            seen |= marks
            yield page


class Browser:
    def __init__(self, tab, files):
        self.tab, self.files, self.loaded = tab, files, None
        tab.route("**/*", self._serve)

    def _serve(self, route):
        address = urlsplit(route.request.url)
        asked = address.path + f"?{address.query}" * bool(address.query)
        if address.path.startswith("/static/"):
            route.fulfill(path=finders.find(address.path.removeprefix("/static/")))
        elif address.path.endswith(".svg"):
            route.fulfill(body=self.files.get(asked, BLANK_CHART), content_type="image/svg+xml")
        elif asked in self.files:
            route.fulfill(body=self.files[asked], content_type="text/html; charset=utf-8")
        else:
            route.fulfill(status=204)

    def show(self, page):
        head = re.findall(r"<link[^>]*>", page.html)
        if head == self.loaded:
            self.tab.evaluate(SWAP, page.html)
        else:
            self.files[page.address], self.loaded = page.html, head
            self.tab.goto(f"http://127.0.0.1{page.address}")
            self.tab.wait_for_selector(".masthead, .opblock")  # the API's calls are drawn by a script
            self.tab.evaluate(Axe().axe_script)

    def overflow(self):
        return self.tab.evaluate("document.documentElement.scrollWidth") - SCREENS["phone"]["width"]

    def photograph(self, folder, name):
        for device, size in SCREENS.items():
            self.tab.set_viewport_size(size)
            self.tab.wait_for_function("[...document.images].every(image => image.complete)")
            self.tab.screenshot(path=folder / f"{name}-{device}.png", full_page=True)

    def violations(self):
        return self.tab.evaluate(SERIOUS)


@contextmanager
def browser(chromium, files):
    """`files` has the answer at each address that is neither a page nor a static file."""
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as program:
        yield Browser(program.new_page(viewport=SCREENS["phone"]), files)
