"""A run's results as Markdown, padded so that it also reads well in a terminal."""

from collections.abc import Sequence

from . import targets
from .measures import Key, Measure, Results
from .targets import duration


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    body = "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)
    return f"### {title}\n\n{body}\n"


def _cell(key: Key, results: Results) -> str:
    if not (measure := results.measures.get(key)):
        return "failed" if key in results.failures else "skipped" if key in results.skipped else ""
    return ", ".join([duration(measure.seconds), *_details(key, measure)])


def _details(key: Key, measure: Measure) -> list[str]:
    if measure.queries is not None:
        return [f"{measure.queries} q"]
    first_byte = [f"first byte {duration(measure.first_byte or 0)}"] if key.feature.startswith("download") else []
    return first_byte + (["/".join(f"{peak:.0f}" for peak in measure.peaks.values()) + " MB"] if measure.peaks else [])


def by_size(title: str, keys: list[Key], results: Results) -> str:
    sizes = sorted({key.size for key in keys})
    rows = [
        [key.feature.replace("<", "{").replace(">", "}"), key.door]
        + [_cell(key._replace(size=size), results) for size in sizes]
        for key in dict.fromkeys(key._replace(size=0) for key in keys)
    ]
    return table(title, ["Feature", "Through", *(f"{size:,}" if size else "Any size" for size in sizes)], rows)


def written(results: Results) -> str:
    """The targets, what failed, every feature and then every page."""
    verdicts = [[*row[:-1], "met" if row.met else "**missed**"] for row in targets.rows(results.measures)]
    text = table("Targets", ["Measure", "Where", "Measured", "Must reach", "Result"], verdicts)
    failures = [[key.feature, targets.where(key), " ".join(why.split())] for key, why in results.failures.items()]
    text += table("Failures", ["Measure", "Where", "Why"], failures)
    keys = [*results.measures, *results.skipped]
    for title, is_page in (("Features", False), ("Pages", True)):
        chosen = [key for key in keys if key.feature.startswith("GET ") == is_page]
        for database, study in dict.fromkeys((key.database, key.study) for key in chosen):
            here = [key for key in chosen if (key.database, key.study) == (database, study)]
            text += by_size(", ".join(filter(None, [title, database, study])), here, results)
    return text
