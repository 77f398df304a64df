import pytest
from django.forms import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments_app.web.number_fields import (
    NumberField,
    NumberListField,
    PercentField,
    WholeField,
    typed,
)


@pytest.mark.parametrize(
    ("field", "text", "number"),
    [
        (NumberField, "3,5", 3.5),
        (NumberField, " −0,125 ", -0.125),
        (NumberField, "1.234", 1.234),
        (NumberField, "1234,567", 1234.567),
        (WholeField, "3,000", 3000),
        (WholeField, "3.000", 3000),
        (WholeField, "1 000 000", 1_000_000),
        (WholeField, str(2**63 - 1), 2**63 - 1),
        (PercentField, "7,5 %", 0.075),
        (NumberListField, "0.5, 1, 1500", [0.5, 1, 1500]),
        (NumberListField, "0,5; 1;1500;", [0.5, 1, 1500]),
        (NumberListField, "200 400", [200, 400]),
    ],
)
def test_numbers_are_read_as_people_type_them(field, text, number):
    assert field().clean(text) == number


@pytest.mark.parametrize(
    ("field", "text"),
    [
        *((NumberField, text) for text in ("1,234", "1.500", "1,234.5", "1 500", "nan", "1e999", "1_0", "5 kg")),
        *((WholeField, text) for text in ("2,5", "3.00", "1,000.000")),
        *((NumberListField, text) for text in ("100,200", "5, 10,20", "0,5 1,5", "1 000 2 000", "1,000; 2,000")),
    ],
)
def test_what_could_be_misread_is_refused(field, text):
    with pytest.raises(ValidationError):
        field().clean(text)


@settings(derandomize=True, database=None)
@given(st.floats(allow_nan=False, allow_infinity=False) | st.integers(0, 10**6).map(lambda whole: whole / 1000))
def test_any_number_survives_its_box(number):
    assert NumberField().clean(typed(number)) == number
    assert NumberListField().clean(f"{typed(number)}, {typed(number)}") == [number, number]


@settings(derandomize=True, database=None)
@given(st.floats(1e-15, 1, exclude_max=True))
def test_any_share_survives_as_a_percentage(share):
    assert PercentField().clean(PercentField().prepare_value(share)) == share
