"""Reading a page as a person does, and filling in its forms as a browser does."""

import html
from html.parser import HTMLParser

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

    def handle_starttag(self, tag, pairs):
        given = dict(pairs)
        if tag == "form":
            self.inside = given.get("id") == self.form
        elif not self.inside:
            return
        elif tag == "select":
            self.menu = given["name"]
        elif tag == "option" and ("selected" in given or self.menu not in self.entries):
            self.entries[self.menu] = given["value"]
        elif tag == "input" and given["type"] not in ("checkbox", "radio"):
            self.entries[given["name"]] = given.get("value", "")
        elif tag == "input" and "checked" in given:
            self.entries[given["name"]] = given.get("value", "on")


def entries(response, form="design"):
    """What a browser would send if the form with this id were submitted untouched."""
    parser = _Entries(form)
    parser.feed(response.text)
    return parser.entries
