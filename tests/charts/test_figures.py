import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from experiments_app.charts import Axis, cubes_figure, look, render, response_figure

PRICE = Axis("price ($)", False, (0, 8))
DOSE = Axis("dose (mg)", True, (0.1, 100))
VISITS = Axis("visits", False, (1, 8), (1, 2, 4, 8))


def picture(axes, height=1.0, sd=0.1):
    """A dome over the middle of the space."""
    grids = [np.array(axis.values or axis.value(np.linspace(0, 1, 21)), float) for axis in axes]
    domes = [-height * (2 * axis.position(grid) - 1) ** 2 for axis, grid in zip(axes, grids, strict=True)]
    slices = [{"x": x, "mean": y, "low": y - 2 * sd, "high": y + 2 * sd} for x, y in zip(grids, domes, strict=True)]
    surface = None
    if len(axes) == 2:
        mean = domes[0] + domes[1][:, None]
        surface = {"x": grids[0], "y": grids[1], "mean": mean, "sd": np.full_like(mean, sd)}
    points = [{"treatment": [grid[at] for grid in grids], "count": 10 * at, "mean": 0} for at in (1, 2)]
    return {"slices": slices, "map": surface, "points": points, "control": {"mean": -1.5, "low": -2, "high": -1}}


def response(axes, objective="profit", narrow=False, **shape):
    best = [float(axis.value(0.5)) for axis in axes]
    region = [axis.value([0.3, 0.7]) for axis in axes]
    return response_figure(axes, objective, picture(axes, **shape), best, region, narrow=narrow)


def cubes(axes, fate, parts=4):
    """A grid of cubes; `fate` is given each one's place in the grid."""
    edges = [axis.value(np.linspace(0, 1, parts + 1)) for axis in axes]
    return [
        {"bounds": [edge[at : at + 2] for edge, at in zip(edges, place, strict=True)], "fate": fate(*place)}
        for place in itertools.product(range(parts), repeat=len(axes))
    ]


def texts(figure):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(render(figure)).findall(".//{*}text")]


def colours_at(figure, panel, places, tmp_path):
    """The name of the colour that the finished image has at each of these points of a panel."""
    (tmp_path / "figure.png").write_bytes(render(figure, "png"))
    image = imread(tmp_path / "figure.png")[::-1, :, :3]
    pixels = figure.axes[panel].transData.transform(places) * look.RASTER_DPI / figure.dpi
    names = {"live": look.TEAL, "reinstated": look.LIGHT_TEAL, "eliminated": look.GREY, "out": look.PALE_GREY}
    return [
        next((name for name, colour in names.items() if np.allclose(image[y, x], to_rgb(colour), atol=0.01)), None)
        for x, y in pixels.astype(int)
    ]


def test_a_curve_names_everything_it_shows():
    assert set(texts(response([PRICE]))) >= {
        "profit",
        "price ($)",
        "Estimate, 95% interval",
        "Observed mean (n = 10 to 20)",
        "Control, 95% interval",
        "Estimated best",
        "Where the best may lie",
    }


def test_a_control_that_would_flatten_the_curve_is_given_in_the_legend():
    figure = response([PRICE], height=0.1, sd=0.01)
    assert "Control: −1.5, below the scale" in texts(figure)
    assert figure.axes[0].get_ylim()[0] > -0.2


def test_a_map_has_labelled_contours_and_the_first_factor_across():
    figure = response([PRICE, DOSE])
    estimate = figure.axes[0]
    assert (estimate.get_xlabel(), estimate.get_yscale()) == ("price ($)", "log")
    assert len(estimate.texts) >= 2
    for label in estimate.texts:
        x, y = label.get_position()
        height = -((2 * PRICE.position(x) - 1) ** 2) - (2 * DOSE.position(y) - 1) ** 2
        assert float(label.get_text().replace("−", "-")) == pytest.approx(height, abs=0.03)


def test_slices_share_one_vertical_scale():
    panels = response([PRICE, DOSE, VISITS, PRICE, DOSE]).axes
    assert (len(panels), len({panel.get_ylim() for panel in panels})) == (5, 1)
    assert panels[2].get_xticks().tolist() == [1, 2, 4, 8]


@pytest.mark.parametrize("axes", [[PRICE], [PRICE, VISITS]])
@pytest.mark.parametrize("sd", [0, 0.1])
def test_a_flat_surface_is_drawn_with_no_recommendation(axes, sd):
    figure = response_figure(axes, "profit", picture(axes, height=0, sd=sd), None, None)
    assert not [text for text in texts(figure) if "Estimated best" in text]
    assert not figure.axes[0].texts


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("narrow", [False, True])
def test_long_names_stay_inside_the_figure(count, narrow):
    axes = [Axis("amount of the voucher handed to each household " * 3, False, (0, 2_500_000))] * count
    steps = [cubes(axes, lambda *_: "live")] * 3
    for figure in response(axes, "yield * 180 - " * 20, narrow), cubes_figure(axes, steps, [0] * count, narrow=narrow):
        with look.applied():
            figure.draw_without_rendering()
            drawn = figure.get_tightbbox()
        assert figure.bbox.width == (320 if narrow else 860)
        assert all(figure.bbox_inches.padded(0.01).contains(*corner) for corner in drawn.corners())


def test_users_text_stays_text():
    name = r"$\x$ <script>&</script> 价格"
    assert {name, "a b"} <= set(texts(response([Axis(name, False, (0, 1))], "a\x01b")))


def test_threads_get_the_same_bytes_and_leave_the_settings_alone():
    before = matplotlib.rcParams["svg.fonttype"]
    with ThreadPoolExecutor(3) as pool:
        (svg,) = set(pool.map(lambda _: render(response([PRICE, DOSE])), range(3)))
    assert b"system-ui" in svg
    assert matplotlib.rcParams["svg.fonttype"] == before


def test_one_factor_has_a_row_of_fates_for_each_decision(tmp_path):
    fates = ["out", "eliminated", "live", "reinstated"]
    figure = cubes_figure([PRICE], [cubes([PRICE], lambda _: "live"), cubes([PRICE], fates.__getitem__)], None)
    places = [(x, row) for row in (0, 1) for x in (1, 3, 5, 7)]
    assert colours_at(figure, 0, places, tmp_path) == ["live"] * 4 + fates


def test_two_factors_show_the_tiles_of_the_last_decision(tmp_path):
    axes = [PRICE, DOSE]
    steps = [cubes(axes, lambda *_: "live"), cubes(axes, lambda x, y: "live" if (x, y) == (3, 0) else "eliminated")]
    places = [(7, 0.2), (1, 50), (7, 50)]
    assert colours_at(cubes_figure(axes, steps, None), 0, places, tmp_path) == ["live", "eliminated", "eliminated"]


def test_more_factors_show_the_range_of_each_that_is_still_live(tmp_path):
    axes = [PRICE] * 3
    fates = {(0, 1, 3): "live", (1, 1, 3): "eliminated"}
    figure = cubes_figure(axes, [cubes(axes, lambda *place: fates.get(place, "out"))], None)
    places = [(x, 0) for x in (1, 3, 5, 7)]
    assert colours_at(figure, 0, places, tmp_path) == ["live", "eliminated", "out", "out"]
    assert colours_at(figure, 1, places, tmp_path) == ["out", "live", "out", "out"]


def test_a_page_of_charts_is_small_even_with_thousands_of_cubes():
    axes = [PRICE, DOSE]
    many = cubes(axes, lambda x, y: "live" if x * y % 7 else "out", parts=64)
    assert len(render(response(axes))) + len(render(cubes_figure(axes, [many], [4, 1]))) < 150_000


def test_a_curve_with_hundreds_of_observed_means_is_small():
    points = [{"treatment": [n / 25], "count": n, "mean": 0} for n in range(1, 201)]
    assert len(render(response_figure([PRICE], "profit", picture([PRICE]) | {"points": points}, [4], None))) < 70_000


def test_a_figure_can_be_a_pdf():
    assert render(response([PRICE]), "pdf").startswith(b"%PDF")


def test_importing_the_package_does_not_load_matplotlib():
    code = "import sys, experiments_app.charts; print('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize("axes", [[PRICE], [PRICE, DOSE]])
def test_a_rate_is_drawn_in_percent(axes):
    figure = response_figure(axes, "bought", picture(axes) | {"control": {"mean": 9.87}}, None, None, percent=True)
    svg = render(figure).decode()
    assert ">0%<" in svg
    assert ">−100%<" in svg
    assert "Control: 987%" in svg
