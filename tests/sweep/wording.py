"""What a page's text should never hold."""

import re
from html.parser import HTMLParser

SLIPS = {
    "an internal word": r"(?i:\b(?:revision|job|protocol|worker|queue[ds]?|null|nan|inf|uuid|traceback)s?\b)",
    "a Python value": r"\b(?:None(?! (?:of|is)\b)|True|False)\b|\{[{%']|\['|\b[A-Z]\w+(?:Error|Exception)\b",
    "a key": r"\b(?<!e\.g\. )(?!assignment_(?:id|key)\b)[a-z]+_[a-z_]+\b",  # but for columns of files
    "meaningless digits": r"(?<![\w.])(?:[1-9][\d,]*\.\d{4,}|0\.0*[1-9]\d{4,})",
    "a computer's number": r"(?<![\w.])(?:\d[\d.]*e[+-]\d+\b|[-−]0(?:\.0+)?(?![.,]?\w))",
}
# Typed or copied as they stand: commands, columns of files, the text of a fault.
LITERAL = ("code", "pre", "textarea", "script", "style")


class _Text(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.depth, self.pieces = 0, []
        self.feed(html)

    def handle_starttag(self, tag, pairs):
        self.depth += tag in LITERAL
        self.pieces += [value for name, value in pairs if value and name in ("alt", "aria-label", "placeholder")]

    def handle_endtag(self, tag):
        self.depth -= tag in LITERAL

    def handle_data(self, data):
        if not self.depth:
            self.pieces.append(data)


def slips(html):
    """Each as its kind, and the words around it."""
    text = " ".join(" ".join(_Text(html).pieces).split())
    return [
        (kind, text[max(found.start() - 30, 0) : found.end() + 30])
        for kind, pattern in SLIPS.items()
        for found in re.finditer(pattern, text)
    ]
