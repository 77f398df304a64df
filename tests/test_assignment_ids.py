import re
from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments_app.assignment_ids import CAPACITY, LETTERS, IdScheme

SCHEME = IdScheme("KTB", "0123456789abcdef")
seeded = settings(derandomize=True, max_examples=40, deadline=None)


def test_every_serial_number_has_an_id_of_its_own():
    serials = np.r_[np.arange(200_000), CAPACITY - 1]
    ids = SCHEME.ids(serials)
    assert (SCHEME.serials(ids) == serials).all()
    assert all(re.fullmatch("KTB-[B-DF-HJKMNP-TV-XZ]{6}", text) for text in ids)


def test_ids_that_were_issued_still_decode():
    assert SCHEME.serials(["KTB-HVGGXF", "KTB-ZDFMMN", "KTB-NTCDQK"]).tolist() == [0, 1, 2_000_000]


@seeded
@given(st.integers(0, CAPACITY - 1), st.text(min_size=1, max_size=32, alphabet="0123456789abcdef"))
def test_no_single_slip_gives_another_id(serial, key):
    scheme = IdScheme("KTB", key)
    text = scheme.ids(np.array([serial]))[0].replace("-", "")
    keys = LETTERS + "AEL0158é"
    slips = {text[:at] + typed + text[at + 1 :] for at in range(len(text)) for typed in [*keys, ""]}
    slips |= {text[:at] + typed + text[at:] for at in range(len(text) + 1) for typed in keys}
    slips |= {text[:a] + text[b] + text[a + 1 : b] + text[a] + text[b + 1 :] for a, b in combinations(range(9), 2)}
    assert (scheme.serials(sorted(slips - {text})) == -1).all()


def test_case_spaces_and_the_hyphen_do_not_matter():
    text = SCHEME.ids(np.array([77]))[0]
    assert SCHEME.serials([text.lower(), text.replace("-", " "), text.replace("-", "")]).tolist() == [77] * 3


def test_another_studys_ids_match_nothing():
    for prefix in ["KTC", "KTBB"]:
        assert (SCHEME.serials(IdScheme(prefix, SCHEME.key).ids(np.arange(5000))) == -1).all()


@seeded
@given(st.lists(st.text(max_size=14), max_size=5))
def test_other_text_matches_nothing(texts):
    assert SCHEME.serials(texts).tolist() == [-1] * len(texts)
