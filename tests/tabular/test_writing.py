import csv
import io
import math

import numpy as np
import pytest

from experiments_app.tabular import csv_lines, number_text, text_cell


def test_rows_stream_in_chunks_and_read_back():
    rows = [[str(n), 'a "b",\nc'] for n in range(5000)]
    chunks = list(csv_lines(["id", "=name"], iter(rows)))
    assert len(chunks) > 2
    assert list(csv.reader(io.StringIO("".join(chunks)))) == [["id", "'=name"], *rows]


def test_numbers_are_written_short_and_exact():
    numbers = [70.0, np.float64(0.3), -0.0, math.nan, 1 / 3]
    assert [number_text(number) for number in numbers] == ["70", "0.3", "0", "", "0.3333333333333333"]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", " =1"])
def test_text_never_runs_as_a_formula(text):
    assert text_cell(text) == "'" + text


@pytest.mark.parametrize("text", ["-5", "-0.25", "Zomba", "a=b", ""])
def test_other_text_and_negative_numbers_are_left_alone(text):
    assert text_cell(text) == text
