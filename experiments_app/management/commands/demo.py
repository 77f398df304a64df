"""`blin demo`: an example study with simulated results, batch by batch in the terminal."""

import sys
from typing import Any

import numpy as np
from django.core.management.base import BaseCommand, CommandParser

from experiments_app.engine import Design
from experiments_app.engine.examples import EXAMPLES
from experiments_app.tabular import number_text


class Command(BaseCommand):
    help = "Steps through an example study whose results are simulated. It stores nothing."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("example", nargs="?", choices=list(EXAMPLES), default="price")
        parser.add_argument("--seed", type=int, default=1)

    def handle(self, *, example: str, seed: int, **options: Any) -> None:
        from experiments_app.engine import Experiment  # loads SciPy, which most commands do without

        chosen, say = EXAMPLES[example], self.stdout.write
        design = Design.from_dict(chosen.document).with_seed(abs(seed))
        experiment, rng = Experiment(design), np.random.default_rng(design.seed)
        say(f"{design.name} (all results are simulated)\n{chosen.blurb}\nAim: {design.goal} {design.formula}")
        while not experiment.finished:
            sheet = experiment.ask()
            tried = sheet.treatments[sheet.arm != "control"]
            spans = {each.name: [tried[:, k].min(), tried[:, k].max()] for k, each in enumerate(design.factors)}
            say(f"\nThe sheet gives {len(sheet):,} participants {_in_words(design, spans)}.")
            if sys.stdin.isatty():
                input("Press Enter to simulate their results. ")
            experiment.tell(chosen.respond(sheet, rng))
            report = experiment.report()
            say(f"Best after batch {report['batches']}: {_in_words(design, report['best'])}.")
        gain, baseline = report["gain"], "the control" if design.control else "the average treatment"
        say(f"\nRecommended: {_in_words(design, report['best'])}.")
        say(f"Gain over {baseline}: {gain['estimate']:.3g} (95% interval {gain['low']:.3g} to {gain['high']:.3g}).")
        say(f"The best treatment may lie at {_in_words(design, report['region_bounds'])}.")
        if not report["conclusive"]:
            say("The data do not show that the treatments differ.")
        say(f"In this simulation the true best is {_in_words(design, chosen.optimum)}.")
        say('\nTo see it with charts, run `blin serve` and press "Try an example".')


def _in_words(design: Design, values: dict[str, Any]) -> str:
    """A treatment, or a span of treatments: "price 4 to 9.5 ($)"."""
    return " and ".join(
        f"{factor.name} {' to '.join(map(number_text, np.atleast_1d(values[factor.name])))}"
        + (f" ({factor.unit})" if factor.unit else "")
        for factor in design.factors
    )
