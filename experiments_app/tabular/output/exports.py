"""A sheet in the form that each survey tool imports."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from urllib.parse import quote, unquote_plus, urlsplit

import numpy as np

from experiments_app.tabular.layout.header import fold

from .writing import csv_lines, in_chunks, text_cell

ID = "assignment_id"
KEY = "assignment_key"  # the id again: SurveyCTO indexes a column whose name ends in _key
LABEL = "label"
LONGEST_NAME = 26  # REDCap's advice, and the strictest of the tools
LONGEST_LINK = 2_000
# Words that one tool or another keeps for itself; Survey Solutions' are those of C#. A name is the same in every tool.
_RESERVED = """
    name label meta data key instance_id instance_name submission_date start end today device_id link
    external_reference external_data_reference record_id token access_code
    email first_name last_name language phone points status finished progress response_id start_date end_date
    abstract as base bool break byte case catch char checked class const continue decimal default delegate do double
    else enum event explicit extern false finally fixed float for foreach goto if implicit in int interface internal is
    lock long namespace new null object operator out override params private protected public readonly ref return sbyte
    sealed self short sizeof stackalloc static string struct switch this throw true try typeof uint ulong unchecked
    unsafe ushort using virtual void volatile while
"""
RESERVED = frozenset(map(fold, [ID, KEY, *_RESERVED.split()]))
MARKUP = str.maketrans("<>{}[]*#_`\\", "‹›()()∗＃ '∖")
EMAIL, FIRST_NAME, LAST_NAME = r".*email(address)?", r"(first|given)name", r"(last|family|sur)name"


class BadLink(ValueError):
    """The survey's link cannot be made personal. The message says why."""


@dataclass(frozen=True)
class Tool:
    title: str
    how: str  # how to load the sheet, in a line
    ids: tuple[str, ...] = (ID,)  # the first columns, each of which holds the id
    contacts: Mapping[str, str] = field(default_factory=dict)  # its column -> the folded roster headings that fill it
    without_email: str = ""  # what to do if the study has no addresses
    numbered: str = ""  # the name of its further columns, where it has its own
    hyphen: str = "-"  # what the id's hyphen becomes
    tabs: bool = False
    xlsform: bool = False  # whether the study's form can look rows up in it
    links: bool = False


def _with_form(title: str, how: str) -> Tool:
    return Tool(title, how, (ID, KEY), xlsform=True)


TOOLS = {
    "kobotoolbox": _with_form("KoboToolbox", "Upload the sheet under the project’s Settings, Media, then redeploy."),
    "odk": _with_form("ODK Central", "Attach the sheet to a draft of the form and publish it, or load it as entities."),
    "surveycto": _with_form("SurveyCTO", "Attach the sheet to the form when you upload it, then deploy."),
    "qualtrics": Tool(
        "Qualtrics",
        "Import the sheet as a contact list, and add its columns to the survey flow as embedded data.",
        ("ExternalDataReference",),
        {"Email": EMAIL, "FirstName": FIRST_NAME, "LastName": LAST_NAME},
        "Qualtrics may refuse contacts without one: fill in the Email column before you import the sheet.",
    ),
    "redcap": Tool(
        "REDCap",
        "Give the project a field for each column, then load the sheet with the Data Import Tool.",
        ("record_id", ID),
    ),
    "survey-solutions": Tool(
        "Survey Solutions",
        "Give the questionnaire an identifying or hidden question for each column, then upload the sheet as "
        "assignments.",
        tabs=True,
    ),
    "limesurvey": Tool(
        "LimeSurvey",
        "Add an attribute to the participant table for each attribute column, then import the sheet from CSV.",
        ("token",),
        {"firstname": FIRST_NAME, "lastname": LAST_NAME, "email": EMAIL},
        "Turn off the filter for blank email addresses and the one for duplicates when you import the sheet.",
        numbered="attribute_{}",
        hyphen="",  # an access code holds letters and digits only
    ),
    "links": Tool(
        "SurveyMonkey or Forms",
        "SurveyMonkey, Google Forms and Microsoft Forms look up no sheet, so each row gets a link that carries its id.",
        links=True,
    ),
}


def tool_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, one that every tool accepts. No two are alike, even to a reader that ignores underscores."""
    given, taken = list(dict.fromkeys(names)), set(RESERVED)
    stems, chosen = {name: _stem(name) for name in given}, {}
    # A name that needs no change keeps its claim, so that no column takes the name of another.
    for name in sorted(given, key=lambda name: stems[name] != name.lower()):
        endings = chain([""], (f"_{number}" for number in count(2)))
        options = (stems[name][: LONGEST_NAME - len(ending)].rstrip("_") + ending for ending in endings)
        chosen[name] = next(option for option in options if fold(option) not in taken)
        taken.add(fold(chosen[name]))
    return {name: chosen[name] for name in given}


def plain(text: str) -> str:
    """Text that a form shows as it is: no reference, expression, Markdown or HTML."""
    return " ".join(text.translate(MARKUP).replace("instance(", "instance (").split())


def decimal_text(value: float) -> str:
    """A number without an exponent, which XPath and several tools cannot read."""
    return np.format_float_positional(value + 0.0, trim="-")


@dataclass(frozen=True)
class Export:
    """One study's sheets for one tool."""

    tool: Tool
    names: Mapping[str, str]  # the study's column after the id -> its name in the tools
    described: Sequence[str] = ()  # those of them that come from the roster

    @property
    def contacts(self) -> dict[str, str | None]:
        """The roster's column for each of the tool's own, if it has one."""
        return {
            column: next((name for name in self.described if re.fullmatch(pattern, fold(name))), None)
            for column, pattern in self.tool.contacts.items()
        }

    @property
    def lacks_email(self) -> bool:
        return any(self.tool.contacts[column] == EMAIL and not name for column, name in self.contacts.items())

    @property
    def columns(self) -> dict[str, str | None]:
        """Each column after the ids and the label, with the study's column that fills it."""
        contacts = self.contacts
        others = [name for name in self.names if name not in contacts.values()]
        return contacts | {self.tool.numbered.format(at) or self.names[name]: name for at, name in enumerate(others, 1)}

    def lines(self, rows: Iterable[Sequence[str]], link: str = "") -> Iterator[str]:
        """Chunks of the file. A row is an id and then a cell for each of `names`."""
        tool, places = self.tool, {name: at for at, name in enumerate(self.names, 1)}
        personal = self._linker(link) if tool.links else None
        header = [*tool.ids, *[LABEL] * tool.xlsform, *self.columns, *["link"] * tool.links]
        sources = [places.get(name or "") for name in self.columns.values()]
        described = [places[name] for name in self.described]

        def cells(chunk: list[Sequence[str]]) -> Iterator[Sequence[str]]:
            given = list(zip(*chunk, strict=True))
            made = [[code.replace("-", tool.hyphen) for code in given[0]]] * len(tool.ids)  # an id is never a formula
            if tool.xlsform:
                made.append([_label(row[0], [row[at] for at in described]) for row in chunk])
            made += [_one_line(given[at]) if at else [""] * len(chunk) for at in sources]
            return zip(*made, *([map(personal, chunk)] if personal else []), strict=True)

        chunks = map(cells, in_chunks(rows))
        return (
            map(_tab_lines, chain([[header]], chunks)) if tool.tabs else csv_lines(header, chain.from_iterable(chunks))
        )

    def _linker(self, link: str) -> Callable[[Sequence[str]], str]:
        """Fills in each answer of the link that is a column's name, or SurveyMonkey's [name_value]."""
        link = link.strip()
        if len(link) > LONGEST_LINK or not re.fullmatch(r"https?://[^\s\[\]/?#]+([/?#]\S*)?", link, re.ASCII):
            raise BadLink("Give the survey’s link, starting with https://.")
        try:
            address = urlsplit(link)
        except ValueError:
            raise BadLink("The survey’s link is not a web address. Copy it again.") from None
        places = {fold(name): at for at, pair in enumerate([(ID,), *self.names.items()]) for name in pair}
        pairs = [pair.partition("=") for pair in address.query.split("&")]
        filled = [
            places.get(fold(unquote_plus(value).removesuffix("_value]"))) if value else None for *_, value in pairs
        ]
        if 0 not in filled:
            raise BadLink(f"The link has no place for the id. Make a pre-filled link with {ID} as the id’s answer.")

        def personal(row: Sequence[str]) -> str:
            query = (
                key + equals + (value if at is None else quote(row[at], safe=""))
                for (key, equals, value), at in zip(pairs, filled, strict=True)
            )
            return address._replace(query="&".join(query)).geturl()

        return personal


def _stem(name: str) -> str:
    letters = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    stem = "_".join(re.findall(r"[a-z0-9]+", letters.casefold()))
    return stem if stem[:1].isalpha() else f"v_{stem}".rstrip("_")


def _label(code: str, described: list[str]) -> str:
    return text_cell(plain(" · ".join(filter(None, described))) or code) if described else code


def _one_line(column: Sequence[str]) -> list[str]:
    """Each distinct cell is cleaned once."""
    cleaned = {cell: text_cell(" ".join(cell.split())) for cell in set(column)}
    return [cleaned[cell] for cell in column]


def _tab_lines(rows: Iterable[Sequence[str]]) -> str:
    """Nothing is quoted in a tab file, but a spreadsheet would unwrap a cell that looks quoted, and run it."""
    lines = "".join("\t".join(cells) + "\r\n" for cells in rows)
    return re.sub(r'"(?<![^\t\n]")', "'\"", lines)
