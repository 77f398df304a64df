import numpy as np
import pytest

from experiments_app.charts import Axis
from experiments_app.charts.labels import number, wrapped


@pytest.mark.parametrize(
    ("axis", "bounds", "drawn"),
    [
        (Axis("x", False, (0, 1)), [[0, 0.25], [0.25, 1], [0, 1]], [[0, 0.25], [0.25, 1], [0, 1]]),
        (Axis("x", False, (0, 40)), [[0, 10], [20, 20], [30, 40]], [[0, 15], [15, 25], [25, 40]]),
        (Axis("x", False, (1, 8), (1, 2, 8)), [[1, 1], [2, 2], [8, 8], [1, 2]], [[1, 1.5], [1.5, 5], [5, 8], [1, 5]]),
        (Axis("x", True, (1, 100)), [[1, 1], [100, 100]], [[1, 10], [10, 100]]),
    ],
)
def test_neighbouring_cubes_are_drawn_to_meet_halfway(axis, bounds, drawn):
    np.testing.assert_allclose(axis.widen(np.array(bounds, float)), drawn)


def test_numbers_are_written_as_people_write_them():
    numbers = [12500, -0.25, 0.1 + 0.2, -0.0, 0.00002, 3e6]
    assert [number(value) for value in numbers] == ["12,500", "−0.25", "0.3", "0", "0.00002", "3,000,000"]


def test_a_long_name_wraps_and_then_is_cut():
    assert wrapped("price of a solar lamp with a battery", 90) == "price of a\nsolar lamp …"
