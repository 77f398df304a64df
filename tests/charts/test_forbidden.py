import numpy as np
import pytest

from experiments_app.charts import Axis, cubes_figure, render, response_figure

AXIS, TICKS = Axis("nitrogen", False, (0, 1)), np.linspace(0, 1, 11).tolist()
LINE = [x if x <= 0.5 else None for x in TICKS]
CURVE = {"x": TICKS, "mean": LINE, "low": LINE, "high": LINE}


def test_a_curve_stops_where_treatments_are_forbidden():
    figure = response_figure([AXIS], "yield", {"slices": [CURVE], "points": []}, [0.5], [[0.4, 0.5]])
    assert np.isnan(figure.axes[0].lines[0].get_ydata()).tolist() == [x > 0.5 for x in TICKS]
    assert b"nan" not in render(figure)


@pytest.mark.parametrize(("most", "word"), [(1, b"Forbidden"), (0, b"Forbidden"), (-1, b"along each factor")])
def test_a_map_marks_forbidden_ground_and_gives_way_to_curves_if_that_is_all(most, word):
    heights = [[x + y if x + y <= most else None for x in TICKS] for y in TICKS]
    grid = {"x": TICKS, "y": TICKS, "mean": heights, "sd": [[h if h is None else 0.1 for h in row] for row in heights]}
    picture = {"slices": [CURVE, CURVE], "map": grid, "points": []}
    assert word in render(response_figure([AXIS, AXIS], "yield", picture, [0, 0], None))


@pytest.mark.parametrize("factors", [1, 2, 3])
def test_forbidden_cubes_have_their_own_entry_in_the_legend(factors):
    rest = [[0, 1]] * (factors - 1)
    cubes = [{"bounds": [[0, 0.5], *rest], "fate": "live"}, {"bounds": [[0.5, 1], *rest], "fate": "forbidden"}]
    assert b"Forbidden" in render(cubes_figure([AXIS] * factors, [cubes], None))
