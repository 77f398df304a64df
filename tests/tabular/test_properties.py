import csv
import io
import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments_app.tabular import UnreadableFile, id_key, id_keys, number_text
from experiments_app.tabular.contents.cells import read_number, tidy
from experiments_app.tabular.contents.shapes import read_numbers
from tests.tabular.reading import clean, column, read, values

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
notes = st.text('ab ,;\t"\n=é€', max_size=8)
cents = st.integers(-(10**9), 10**9)


def spelled(amount, places, decimal, thousands):
    return f"{amount:,.{places}f}".translate({ord(","): thousands, ord("."): decimal})


@seeded
@given(
    rows=st.lists(st.tuples(st.none() | cents, notes), min_size=1, max_size=8),
    marks=st.sampled_from([(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0")]),
    currency=st.sampled_from(["{}", "${}", "{} €"]),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    titles=st.lists(notes, max_size=2),
    order=st.permutations(range(3)),
)
def test_any_way_of_saving_gives_the_same_numbers(rows, marks, currency, delimiter, encoding, quoting, titles, order):
    table = [("ID", "Y", "note")]
    for at, (amount, note) in enumerate(rows):
        table.append((f"r{at}", "" if amount is None else currency.format(spelled(amount / 100, 2, *marks)), note))
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows([[title] for title in titles] + [[row[at] for at in order] for row in table])
    expected = {f"r{at}": None if amount is None else amount / 100 for at, (amount, _) in enumerate(rows)}
    real = {f"y.{number_text(amount)}": "real" for amount in expected.values() if amount is not None}
    assert clean(read(text.getvalue().encode(encoding), codes=real)) == expected


@seeded
@given(
    st.lists(st.tuples(cents, st.sampled_from([0, 3])), min_size=1, max_size=4),
    st.sampled_from([(".", ","), (",", ".")]),
)
def test_a_number_is_read_right_or_asked_about(numbers, marks):
    amounts = [digits / 10**places for digits, places in numbers]
    answers = column([spelled(amount, places, *marks) for amount, (_, places) in zip(amounts, numbers, strict=True)])
    for value, amount in zip(values(answers), amounts, strict=True):
        assert value == amount or (value is None and answers.questions)


@seeded
@given(st.lists(st.text("0123456789.,-+e%$() '٣²", max_size=7) | st.text(max_size=3), max_size=5))
def test_any_cell_is_a_finite_number_or_none(cells):
    answers = column([cell.replace('"', "").replace("\0", "") for cell in cells])
    assert len(answers.ids) == len(cells)
    assert all(value is None or math.isfinite(value) for value in values(answers))


@seeded
@given(st.sampled_from([b"", b"id,y\n", b"\xff\xfe", b"sep=;\n"]), st.binary(max_size=40) | notes.map(str.encode))
def test_any_bytes_give_answers_or_a_clear_refusal(start, rest):
    try:
        outcome = read(start + rest).header
    except UnreadableFile as error:
        outcome = str(error).endswith(".")
    assert outcome


@seeded
@given(
    st.lists(st.from_regex(r"[-($]?[0-9]{0,3}([., ][0-9]{1,3}){0,2}(e-?[0-9]{1,2})?[%)]?", fullmatch=True), max_size=12)
)
def test_reading_by_shape_agrees_with_reading_each_cell(cells):
    one_by_one = np.array([read_number(tidy(cell))[:2] for cell in cells]).reshape(-1, 2)
    np.testing.assert_array_equal(read_numbers(cells)[0].T, one_by_one)


@seeded
@given(
    st.lists(
        st.text("aZ07_-/", max_size=5) | st.from_regex(r"7[.,]0|=\"a\"|'A|a  Z|ß|Ａ|a\n", fullmatch=True), max_size=3
    )
)
def test_ids_have_the_same_keys_together_as_one_by_one(texts):
    assert id_keys(texts) == list(map(id_key, texts))
