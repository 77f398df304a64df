"""Following every link of a study's pages."""

from html.parser import HTMLParser
from urllib.parse import urldefrag, urljoin, urlsplit

LINKS = ("href", "src", "srcset", "hx-get")
MOST_PAGES = 500


class Markup(HTMLParser):
    """A page as a browser splits it: `tags` with their attributes, and `text`."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, pairs):
        self.tags.append((tag, dict(pairs)))

    def handle_data(self, data):
        self.text += data


def undrawn(address):
    """Whether it needs no chart, which is slow to draw."""
    return "/decisions/" not in address and not address.endswith("report.html")


def is_page(response):
    html = response.headers.get("Content-Type", "").startswith("text/html")
    return html and response.status_code == 200 and "Content-Disposition" not in response.headers


def crawl(get, start, wanted=lambda address: True):
    """Each response by its address, for everything that `start` leads to at or below itself."""
    found, waiting = {}, [start]
    while waiting:
        if (address := waiting.pop()) in found:
            continue
        found[address] = response = get(address)
        assert len(found) < MOST_PAGES
        links = [response.headers.get("Location")]
        if is_page(response):
            links += [given.get(name) for _, given in Markup(response.text).tags for name in LINKS]
        linked = (urldefrag(urljoin(address, link)).url for link in links if link)
        waiting += [link for link in linked if link.startswith(urlsplit(start).path) and wanted(link)]
    return found
