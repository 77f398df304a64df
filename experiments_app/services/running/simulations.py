"""Example studies, whose results are simulated."""

import numpy as np

from experiments_app.engine import Design
from experiments_app.engine.examples import EXAMPLES
from experiments_app.models import Batch, Study, User
from experiments_app.reads import histories, queries
from experiments_app.services.changes import WrongStatus
from experiments_app.services.intake.files import Consent
from experiments_app.services.intake.previews import ID_COLUMN
from experiments_app.services.intake.uploads import upload_results
from experiments_app.services.planning.drafts import create_study
from experiments_app.tabular import Choices, csv_lines, number_text

from .batches import launch


def start_example(*, user: User, example: str) -> Study:
    study = create_study(user=user, design=Design.from_dict(EXAMPLES[example].document), simulation=example)
    launch(study=study, user=user)
    return study


def simulate_results(*, study: Study, user: User, number: int) -> None:
    """Makes up a batch's results and uploads them as a file. Does nothing if the batch is closed."""
    if not study.simulation:
        raise WrongStatus("Only an example study takes simulated results.")
    batch, design = queries.batch(study, number), study.design
    if batch.status != Batch.Status.OPEN:
        return
    rng = np.random.default_rng([design.seed or 0, number, batch.size])
    outcomes = EXAMPLES[study.simulation].respond(histories.sheet(study, batch), rng)
    columns = [map(number_text, values.tolist()) for values in outcomes.values()]
    rows = zip(queries.assignments(batch).values_list("code", flat=True), *columns, strict=True)
    upload_results(
        study=study,
        user=user,
        name=f"simulated-batch-{number}.csv",
        content="".join(csv_lines([ID_COLUMN, *outcomes], rows)).encode(),
        choices=Choices(),
        consent=Consent(replace=True),
    )
