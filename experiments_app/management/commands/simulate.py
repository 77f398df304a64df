"""`blin simulate`: rehearses a design, without a database."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from django.core.management.base import BaseCommand, CommandError

from experiments_app import tabular
from experiments_app.engine import Design, DesignError, rehearsal
from experiments_app.engine.rehearsal.guess import PILOT, Guess
from experiments_app.engine.rehearsal.truths import is_control, within_ranges
from experiments_app.engine.sheet import Pilot
from experiments_app.prose import rehearsal as wording
from experiments_app.services.intake.previews import as_field

MAX_DESIGN_BYTES = 1_000_000
BAR = 30  # characters
SHOWN = 10  # of a file's problems, or of a question's answers
NUMBERS = {
    "level": "the outcome's average; a rate for a yes or no outcome",
    "spread": "its standard deviation among participants with the same treatment",
    "effect": "how far it moves from the worst treatment to the best",
    "control_level": "its average under the control",
    "non_response": "the share of participants who give no result",
    "icc": "the intra-cluster correlation",
    "cluster_size": "participants in each cluster",
    "weeks_per_batch": "how long a batch takes",
    "tolerance": "the least difference in the objective that matters",
    "studies": "how many times to simulate the design",
}


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} needs an = between a name and its value")
    return name, value


def number_pair(text: str) -> tuple[str, float]:
    name, value = _pair(text)
    return name, float(value)


class Command(BaseCommand):
    help = "Simulates a design many times, beside an equal-arms trial and other plans, and says what to expect of it."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("design", type=Path, metavar="DESIGN.json")
        truth = parser.add_mutually_exclusive_group()
        truth.add_argument("--shape", choices=rehearsal.SHAPES, help="of the outcome's curve")
        truth.add_argument("--pilot", type=Path, metavar="FILE", help="simulate from a smooth fit to these data")
        truth.add_argument(
            "--replay", type=Path, metavar="FILE", help="answer with these rows, at the nearest treatment"
        )
        for key, meaning in NUMBERS.items():
            parser.add_argument(f"--{key.replace('_', '-')}", type=float, metavar="N", help=meaning)
        for option, kind, metavar, meaning in (
            ("--other", number_pair, "OUTCOME=LEVEL", "the average of a further outcome in the formulas"),
            ("--column", _pair, "NAME=HEADER", "the file's column for a factor or an outcome"),
            ("--answer", _pair, "KEY=VALUE", "settles a question about the file, as its message says"),
        ):
            parser.add_argument(option, type=kind, action="append", default=[], metavar=metavar, help=meaning)
        parser.add_argument("--json", action="store_true", help="print the figures as JSON")

    def handle(self, **options: Any) -> None:
        try:
            design = Design.from_dict(json.loads(_read(options["design"], MAX_DESIGN_BYTES)))
            guess, assumed = _guess(design, options)
            file = options["replay"] or options["pilot"]
            summary = self._rehearse(design, guess, self._data(design, file, options) if file else None)
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise CommandError(f"{options['design']} is not a design in JSON: {error}") from None
        except (DesignError, tabular.UnreadableFile, tabular.BadChoice) as error:
            raise CommandError(str(error)) from None
        warnings = rehearsal.launch_warnings(design)
        if options["json"]:
            document = {"guess": guess.to_dict(), "assumed": assumed, "warnings": warnings} | summary
            self.stdout.write(json.dumps(document, indent=2))
        else:
            self.stdout.write(_account(design, guess, summary, assumed, warnings))

    def _rehearse(self, design: Design, guess: Guess, data: Pilot | None) -> dict[str, Any]:
        chunks, results, shown = rehearsal.plan_chunks(design, guess), [], -1
        for chunk in chunks:
            results.append(rehearsal.run_chunk(design, guess, chunk, pilot=data))
            if (filled := BAR * len(results) // len(chunks)) > shown:
                bar, shown = f"\r[{'#' * filled:<{BAR}}] {len(results) / len(chunks):4.0%}", filled
                self.stderr.write(bar, style_func=str, ending="\n" if filled == BAR else "")
                self.stderr.flush()
        summary = rehearsal.summarise(design, guess, results)
        assert summary
        return summary

    def _data(self, design: Design, file: Path, options: Mapping[str, Any]) -> Pilot:
        """The rows that have a result, and the control's treatment or one within the ranges."""
        needed = [outcome for outcome in design.outcomes if outcome.name in design.needed_outcomes]
        gates = [part for part in design.outcomes if part not in needed and part.name in [o.zero_when for o in needed]]
        fields = [*(tabular.Field(factor.name) for factor in design.factors), *map(as_field, needed + gates)]
        values = design.completed(_columns(file, fields, options))
        treatments = np.column_stack([values[factor.name] for factor in design.factors])
        complete = ~np.isnan([*treatments.T, *(values[outcome.name] for outcome in needed)]).any(0)
        usable = complete & ((within_ranges(design, treatments) == treatments).all(1) | is_control(design, treatments))
        counts = {
            "rows with a blank": (~complete).sum(),
            "rows outside the factors' ranges": (complete & ~usable).sum(),
        }
        for reason, count in counts.items():
            if count:
                self.stderr.write(f"Set aside, {reason}: {count:,}", style_func=str)
        if not usable.any():
            raise CommandError(f"{file} has no row with a result and a treatment within the factors' ranges.")
        return Pilot(treatments[usable], {outcome.name: values[outcome.name][usable] for outcome in needed})


def _read(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise CommandError(f"Cannot open {path}: {error.strerror}.") from None
    if len(content) > most:
        raise CommandError(f"{path} is larger than {most:,} bytes.")
    return content


def _guess(design: Design, options: Mapping[str, Any]) -> tuple[Guess, dict[str, Any]]:
    """The guess, and the part of it that was not given."""
    given = {key: options[key] for key in ("shape", *NUMBERS) if options[key] is not None}
    given |= {"others": dict(options["other"])} if options["other"] else {}
    if options["replay"] or options["pilot"]:
        if unused := sorted({"level", "spread", "effect", *["control_level"] * bool(options["replay"])} & set(given)):
            raise CommandError(f"The data stand in for --{unused[0].replace('_', '-')}. Leave it out.")
        given |= {"shape": PILOT, "replay": bool(options["replay"])}
    assumed = rehearsal.stand_ins(design, given)
    others = assumed.get("others", {}) | given.get("others", {})
    return Guess.from_dict(assumed | given | {"others": others}, design), assumed


def _columns(file: Path, fields: Sequence[tabular.Field], options: Mapping[str, Any]) -> dict[str, np.ndarray]:
    names, choices = [field.name for field in fields], tabular.Choices.from_dict({})
    for name, _ in options["column"]:
        if name not in names:
            raise CommandError(f"--column takes one of {', '.join(names)} before the =, not {name!r}.")
    for key, value in [*((f"columns.{name}", header) for name, header in options["column"]), *options["answer"]]:
        choices = choices.settle(key, value)
    content = _read(file, tabular.MAX_BYTES)
    answers = tabular.read_answers(content, id_name=None, fields=fields, choices=choices, every_column=True)
    if faults := [*map(_with_remedy, answers.questions)] or [problem.message for problem in answers.problems]:
        raise CommandError("\n".join(faults[:SHOWN]))
    return answers.values


def _with_remedy(question: tabular.Question) -> str:
    kind, _, name = question.key.partition(".")
    option = f"--column {name}" if kind == "columns" else f"--answer {question.key}"
    values = ", ".join(repr(value) for value, _ in question.options[:SHOWN])
    return f"{question.message} Give {option}= and one of {values}{' and so on' * (len(question.options) > SHOWN)}."


def _account(
    design: Design, guess: Guess, summary: Mapping[str, Any], assumed: Mapping[str, Any], warnings: list[dict[str, Any]]
) -> str:
    options = [f"--{key} {value}" for key, value in assumed.items() if key != "others"]
    options += [f"--other {name}={level}" for name, level in assumed.get("others", {}).items()]
    notes = [f"Not given, so assumed: {' '.join(options)}. Give your own guess for answers that apply."] * bool(options)
    notes += [f"Warning: {warning['message']} {warning['fix']}." for warning in warnings]
    sections = [
        notes,
        wording.headline(design, guess, summary),
        _aligned(*wording.method_table(design, guess, summary)),
        _aligned(*wording.plan_table(design, guess, summary)),
        ["What no design can do", *wording.limit_sentences(design, guess, summary)],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _aligned(header: list[str], rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows)]
