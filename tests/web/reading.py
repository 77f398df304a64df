"""Reading a page as a person does, and filling in its forms as a browser does."""

import html
from html.parser import HTMLParser

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils.html import strip_tags


def address(name, study, *more):
    return reverse(name, args=[study.pk, *more])


def words(response):
    return " ".join(html.unescape(strip_tags(response.text.replace("><", "> <"))).split())


class _Entries(HTMLParser):
    def __init__(self, form):
        super().__init__()
        self.form, self.inside, self.entries, self.menu = form, False, {}, None
        self.text = None

    def handle_starttag(self, tag, pairs):
        given = dict(pairs)
        if tag == "form":
            self.inside = given.get("id") == self.form
        elif not self.inside:
            return
        elif tag == "textarea":
            self.text = given["name"]
        elif tag == "select":
            self.menu = given["name"]
        elif tag == "option" and ("selected" in given or self.menu not in self.entries):
            self.entries[self.menu] = given["value"]
        elif tag == "input" and given["type"] not in ("checkbox", "radio"):
            self.entries[given["name"]] = given.get("value", "")
        elif tag == "input" and "checked" in given:
            self.entries[given["name"]] = given.get("value", "on")

    def handle_data(self, data):
        if self.text:
            self.entries[self.text], self.text = data.removeprefix("\n"), None


def entries(response, form="design"):
    """What a browser would send if the form with this id were submitted untouched."""
    parser = _Entries(form)
    parser.feed(response.text)
    return parser.entries


class Sent:
    """A file on its preview page."""

    def __init__(self, client, study, content, purpose="results"):
        self.client = client
        self.address = client.post(
            address("upload-new", study), {"file": SimpleUploadedFile("week 1.csv", content), "purpose": purpose}
        ).url
        self.page = client.get(self.address)

    def post(self, action, data=None):
        self.page = self.client.post(f"{self.address}{action}/", data, follow=True)
        return words(self.page)

    def confirm(self, **ticked):
        return self.post("confirm", entries(self.page, "confirm") | ticked)
