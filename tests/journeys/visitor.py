"""A person at a browser. Set BLIN_SCREENSHOTS to a folder to keep a picture of each page inspected."""

import os
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

WIDTHS = {"phone": 375, "desktop": 1200}
PATIENCE = 60_000  # milliseconds: an analysis on a busy machine


class Visitor:
    def __init__(self, page):
        self.page, self.complaints = page, []
        page.set_default_timeout(PATIENCE)
        page.on("console", self._hear)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))

    def _hear(self, message):
        """Leaving a page aborts its poll, which htmx logs. A request that fails logs other errors too."""
        if message.type == "error" and not message.text.startswith(("htmx:afterRequest", "htmx:sendAbort")):
            self.complaints.append(message.text)

    def press(self, name):
        page = self.page
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()

    def fill(self, entries, group=None):
        scope = self.page.get_by_role("group", name=group) if group else self.page
        for label, text in entries.items():
            scope.get_by_label(label, exact=True).fill(text)

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible(timeout=PATIENCE)
        self.page.wait_for_load_state()  # text shows before the deferred script that listens for changes has run

    def upload(self, name, content, kind="results"):
        """Takes a file's bytes, or its lines, as far as its preview."""
        content = content if isinstance(content, bytes) else "\n".join(content).encode()
        self.page.get_by_label("File of").set_input_files({"name": name, "mimeType": "", "buffer": content})
        self.press(f"Preview the {kind}")

    def choose_password(self, password, email=None):
        self.fill(({"Email": email} if email else {}) | {"Password": password, "Repeat the password": password})

    def download(self, name):
        with self.page.expect_download() as download:
            self.press(name)
        return download.value.path().read_bytes()

    def inspect(self, name):
        """At each width the charts load and nothing spills sideways; and axe finds nothing serious.

        It is slow, so a page with no chart and nothing that a script brings in can be left to tests/sweep.
        """
        page = self.page
        for device, width in WIDTHS.items():
            page.set_viewport_size({"width": width, "height": 800})
            for image in page.locator("picture img").all():
                address = page.evaluate("address => new URL(address, location).href", image.get_attribute("src"))
                expect(image).to_have_js_property(
                    "currentSrc", address + "?narrow" * (device == "phone"), timeout=PATIENCE
                )
                assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
            if folder := os.environ.get("BLIN_SCREENSHOTS"):
                page.screenshot(path=Path(folder) / f"{name}-{device}.png", full_page=True, caret="initial")
            assert page.evaluate("document.documentElement.scrollWidth") <= width, name
        violations = Axe().run(page).response["violations"]
        assert [each for each in violations if each["impact"] in ("serious", "critical")] == [], name
