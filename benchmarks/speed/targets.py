"""Each target, beside what was measured. A row is left out if the run was too narrow for it."""

from collections.abc import Iterator
from typing import NamedTuple

from .crowd import BUSY, CALM, READERS
from .installations import POSTGRESQL
from .journey import DATA, FLOOR_SIZE, SHEET, UPLOAD, UPLOAD_FLOOR
from .measures import Key, Measure
from .pages import LOGIN, WITH_CHARTS
from .rehearsing import ON_ONE, ON_TWO

Measures = dict[Key, Measure]


class Row(NamedTuple):
    measure: str
    where: str
    measured: str
    target: str
    met: bool


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.{int(seconds < 0.01)}f} ms"
    return f"{seconds:.{int(seconds < 100)}f} s"


def where(key: Key) -> str:
    return ", ".join(filter(None, [key.database, key.study, f"{key.size:,}" if key.size else ""]))


def ratio(measure: Measure, base: Measure) -> tuple[float, str]:
    times = measure.seconds / base.seconds
    return times, f"{times:.1f}× ({duration(measure.seconds)} / {duration(base.seconds)})"


def named(measures: Measures, feature: str) -> list[tuple[Key, Measure]]:
    return [(key, measure) for key, measure in sorted(measures.items()) if key.feature == feature]


def uploads(measures: Measures) -> Iterator[Row]:
    for key, upload in named(measures, UPLOAD):
        if key.size == FLOOR_SIZE and (floor := measures.get(key._replace(door="floor", feature=UPLOAD_FLOOR))):
            times, text = ratio(upload, floor)
            yield Row("Upload until the next sheet", where(key), text, "15× the floor", times <= 15)


def growth(measures: Measures) -> Iterator[Row]:
    tenfold = {key: measures.get(key._replace(size=key.size // 10)) for key in measures}
    for key, upload in named(measures, UPLOAD):
        if tenth := tenfold[key]:
            times, text = ratio(upload, tenth)
            yield Row("Ten times the rows: that upload", where(key), text, "15×", times <= 15)
    for place in sorted({key[:3] for key, _ in named(measures, UPLOAD) if tenfold[key]}):
        here = {key: each for key, each in measures.items() if key[:3] == place and each.peaks}
        (times, text), key = max((ratio(each, tenfold[key]), key) for key, each in here.items() if tenfold[key])
        yield Row("Ten times the rows: the worst feature", where(key), f"{text}: {key.feature}", "15×", times <= 15)
        peak, process, key = max((peak, name, key) for key, each in here.items() for name, peak in each.peaks.items())
        yield Row("Peak memory", where(key), f"{peak:,.0f} MB: {process}, {key.feature}", "1,000 MB", peak < 1000)


def page_pairs(measures: Measures) -> dict[Key, tuple[Measure, Measure]]:
    """Each page at the largest size, with itself at the smallest."""
    visits = {key: each for key, each in measures.items() if key.door == "page" and key.feature.startswith("GET ")}
    sizes = sorted({key.size for key in visits})
    return {
        key: (each, visits[smallest])
        for key, each in visits.items()
        if key.size == sizes[-1] > sizes[0] and (smallest := key._replace(size=sizes[0])) in visits
    }


def pages(measures: Measures) -> Iterator[Row]:
    pairs = page_pairs(measures)
    for place in sorted({key[:3] for key in pairs}):
        here = {key: pair for key, pair in pairs.items() if key[:3] == place}
        (times, text), key = max((ratio(*pair), key) for key, pair in here.items())
        slow = sum(ratio(*pair)[0] > 2 for pair in here.values())
        text = f"{slow} of {len(here)} over; the worst {text}: {key.feature.removeprefix('GET ')}"
        yield Row("Any page, against the smallest size", where(key), text, "2×", times <= 2)
        differing = sum(large.queries != small.queries for large, small in here.values())
        yield Row("Queries of any page", where(key), f"{differing} of {len(here)} differ", "the same", not differing)


def _at_largest(measures: Measures, feature: str) -> list[tuple[Key, Measure]]:
    found = named(measures, feature)
    return [(key, measure) for key, measure in found if key.size == max(key.size for key, _ in found)]


def charts(measures: Measures) -> Iterator[Row]:
    for key, page in _at_largest(measures, WITH_CHARTS):
        (times, text), size = ratio(page, measures[key._replace(feature=LOGIN)]), (page.bytes or 0) / 1000
        text, target = f"{text}, {size:.0f} kB", "5× the login page, 300 kB"
        yield Row("A study’s page with its charts", where(key), text, target, times <= 5 and size < 300)


def downloads(measures: Measures) -> Iterator[Row]:
    for title, name in (("Sheet download", SHEET), ("Data download", DATA)):
        for key, floor in _at_largest(measures, f"floor of {name}"):
            if file := measures.get(key._replace(door="page", feature=f"download {name}")):
                times, text = ratio(file, floor)
                text += f", first byte in {duration(file.first_byte or 0)}" if file.streamed else ", not streamed"
                yield Row(title, where(key), text, "streamed, 3× the floor", times <= 3 and bool(file.streamed))


def readers(measures: Measures) -> Iterator[Row]:
    for key, busy in named(measures, BUSY):
        (times, text), team = ratio(busy, measures[key._replace(feature=CALM)]), key.database == POSTGRESQL
        text, target = f"{busy.errors} errors in {busy.requests} pages; {text}", "no error" + "; 3× at the 95th" * team
        met = not busy.errors and (times <= 3 or not team)
        yield Row(f"{READERS} readers during an upload", where(key), text, target, met)


def workers(measures: Measures) -> Iterator[Row]:
    for key, on_two in named(measures, ON_TWO):
        times, text = ratio(measures[key._replace(feature=ON_ONE)], on_two)
        yield Row("Rehearsal on two workers", where(key), text, "1.7× one worker", times >= 1.7)


def starts(measures: Measures) -> Iterator[Row]:
    for key, start in measures.items():
        if start.heavy_imports is not None:
            text = f"imports {' and '.join(start.heavy_imports) or 'neither'}; {duration(start.seconds)}"
            yield Row(key.feature, "", text, "neither SciPy nor matplotlib", not start.heavy_imports)


def rows(measures: Measures) -> list[Row]:
    return [
        row for part in (uploads, growth, pages, charts, downloads, readers, workers, starts) for row in part(measures)
    ]
