"""`blin check-upload`: show how a results file would be read, without a study."""

import io
import math
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from experiments_app import tabular

SHOWN_COLUMNS = 30  # a survey can have thousands


class Command(BaseCommand):
    help = "Print the usable rows of a results file as id,outcome CSV, and on standard error what was set aside."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--id", default="assignment_id", metavar="COLUMN", help="the column of ids")
        parser.add_argument("--outcome", required=True, metavar="COLUMN", help="the column of results")
        parser.add_argument("--binary", action="store_true", help="allow only 0 and 1, or yes and no")
        parser.add_argument("--low", type=float, help="the least value allowed")
        parser.add_argument("--high", type=float, help="the greatest value allowed")
        parser.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark in 1,234 or 1.234")
        parser.add_argument("--percent", choices=["points", "fraction"], help="whether 45%% is 45 or 0.45")
        parser.add_argument("--repeats", choices=["first", "last", "mean"], help="which of an id's answers counts")
        parser.add_argument("--sheet", metavar="TITLE", help="the worksheet, or the table of a zip, to read")
        parser.add_argument("--unfinished", choices=["use", "skip"], default="skip", help="whether their answers count")
        parser.add_argument("--roster", action="store_true", help="the ids are your own, and can be any words")
        repeatable: dict[str, Any] = {"action": "append", "default": []}
        parser.add_argument("--missing", metavar="CODE", help="a code for no answer, such as -99", **repeatable)
        parser.add_argument("--real", metavar="CODE", help="a value that only looks like such a code", **repeatable)
        parser.add_argument("--unit", metavar="ID", help="an id that only looks like a total or a note", **repeatable)
        parser.add_argument("--remark", metavar="TEXT", help="a total or a note among the ids", **repeatable)
        parser.add_argument("--label", metavar="TEXT=NUMBER", help="the number for a text answer", **repeatable)

    def handle(self, *args: Any, **options: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # the output is a CSV file, whatever the console's code page
        answers = _read(options)
        for problem in answers.problems:
            self.stderr.write(problem.message)
        if answers.questions:
            raise CommandError("\n".join(_with_remedy(question, options["outcome"]) for question in answers.questions))
        results = zip(answers.ids, answers.values[options["outcome"]].tolist(), strict=True)
        rows = [(tabular.text_cell(key), tabular.number_text(value)) for key, value in results if not math.isnan(value)]
        for chunk in tabular.csv_lines(["id", "outcome"], rows):
            self.stdout.write(chunk.replace("\r\n", "\n"), ending="")
        for reason, count in (answers.set_aside | {"ids with no usable result": len(answers.ids) - len(rows)}).items():
            if count:
                self.stderr.write(f"Set aside, {reason}: {count:,}", style_func=str)
        for remark in _remarks(answers, [key for key, _ in rows], options):
            self.stderr.write(remark, style_func=str)
        if answers.problems:
            raise CommandError(f"An upload of this file would be refused. Problems: {len(answers.problems):,}.")


def _remarks(answers: tabular.Answers, ids: list[str], options: dict[str, Any]) -> Iterator[str]:
    if answers.tool:
        yield f"Read as an export of {answers.tool}."
    if (column := answers.columns[options["outcome"]]) != options["outcome"] and answers.tool:
        yield f"The outcome was taken from {column!r}. Give --outcome to choose another column."
    if answers.unfinished and options["unfinished"] == "skip":
        yield f"Unfinished responses with an answer: {answers.unfinished:,}. Give --unfinished=use to keep them."
    if repeated := len(ids) - len(set(map(tabular.id_key, ids))):
        yield f"Rows that repeat an id: {repeated:,}. Give --repeats as first, last or mean to merge them."


def _read(options: dict[str, Any]) -> tabular.Answers:
    outcome = tabular.Field(options["outcome"], options["binary"], options["low"], options["high"])
    try:
        choices = tabular.Choices.from_dict(
            {key: options[key] for key in ("decimal", "percent", "repeats", "missing", "sheet", "unfinished")}
            | {"id_column": options["id"], f"columns.{outcome.name}": outcome.name}
            | {f"codes.{outcome.name}.{code}": "real" for code in options["real"]}
            | {f"ids.{tabular.id_key(text)}": "real" for text in options["unit"]}
            | {f"ids.{tabular.id_key(text)}": "remark" for text in options["remark"]}
            | {f"labels.{outcome.name}": dict(label.rpartition("=")[::2] for label in options["label"])}
        )
        with options["file"].open("rb") as file:
            data = file.read(tabular.MAX_BYTES + 1)
        read = partial(
            tabular.read_answers, data, id_name=options["id"], fields=[outcome], every_column=options["roster"]
        )
        answers = read(choices=choices)
        first = answers.columns.get(outcome.name, "")
        # A survey tool can give several questions one name, which nobody can change in the export.
        if answers.tool and answers.questions and not answers.values and first.startswith(f"{outcome.name} (column "):
            answers = read(choices=choices.settle(f"columns.{outcome.name}", first))
    except OSError as error:
        raise CommandError(f"Cannot open {options['file']}: {error.strerror}.") from None
    except (tabular.UnreadableFile, tabular.BadChoice) as error:
        raise CommandError(str(error)) from None
    if not choices.repeats:
        return answers
    seen: dict[str, int] = {}
    keys = [seen.setdefault(tabular.id_key(key), len(seen)) for key in answers.ids]
    return tabular.merge_repeats(answers, keys, choices.repeats)[0]


def _with_remedy(question: tabular.Question, outcome: str) -> str:
    """The question, and how to answer it on the command line."""
    name = question.key.partition(".")[0]
    if name == "codes":
        code = question.key.removeprefix(f"codes.{outcome}.")
        return f"{question.message} Give --missing={code} or --real={code}."
    if name == "ids":
        text = question.key.removeprefix("ids.")
        return f"{question.message} Give --unit={text!r} or --remark={text!r}."
    values = [repr(value) for value, _ in question.options]
    listed = ", ".join(values[:SHOWN_COLUMNS]) + " and so on" * (len(values) > SHOWN_COLUMNS)
    option = {"id_column": "id", "columns": "outcome"}.get(name, name)
    return f"{question.message} Give --{option} as one of {listed}."
