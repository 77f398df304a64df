"""A stored study in plain words."""

from itertools import pairwise

from experiments_app.engine import Design, amendment
from experiments_app.models import Pilot, Protocol, Study
from experiments_app.prose.designs import describe_design
from experiments_app.prose.figures import counted
from experiments_app.reads import queries


def describe_study(study: Study, design: Design | None = None) -> dict[str, list[str]]:
    """With its present design, unless an earlier one is given."""
    facts = describe_design(design or study.design)
    for name, size in Pilot.objects.filter(study=study).values_list("name", "size"):
        facts["Pilot"] = [f"{counted(size, 'row')} from {name} steer the search, and are not counted in the report"]
    return facts


def describe_versions(study: Study) -> list[tuple[Protocol, list[str]]]:
    """Each version of the protocol, the oldest first, with what it changed."""
    protocols = list(queries.protocols(study))
    changes = [[], *(amendment.describe_changes(old.design, new.design) for old, new in pairwise(protocols))]
    return list(zip(protocols, changes, strict=True))
