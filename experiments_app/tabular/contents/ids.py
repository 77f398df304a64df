"""The researcher's own ids, through what spreadsheets do to them."""

import re
import unicodedata
from collections.abc import Sequence

SPREADSHEET_ID = re.compile(r"""(\d+)[.,]0+|="(.*)"|'(.*)""")  # 17.0, and two ways to keep a spreadsheet off 007
INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff"))
UNDRESSED = re.compile(r"[\w/-]*", re.ASCII)  # characters that no spreadsheet adds, and that have one spelling


def plain_id(text: str) -> str:
    """A stripped id without a spreadsheet's additions."""
    dressed = SPREADSHEET_ID.fullmatch(text)
    return dressed[dressed.lastindex or 0].strip() if dressed else text


def id_key(text: str) -> str:
    """What two spellings of one id share. Leading zeros count: 007 and 7 can be two units."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(INVISIBLE)
    return plain_id(" ".join(text.split())).casefold()


def id_keys(texts: Sequence[str]) -> list[str]:
    """The key of each. Most rosters' ids can differ in case alone, which one look at them all can tell."""
    return list(map(str.lower if UNDRESSED.fullmatch("".join(texts)) else id_key, texts))
