"""A stored study in plain words."""

from experiments_app.models import Pilot, Study
from experiments_app.prose.designs import describe_design
from experiments_app.prose.figures import counted


def describe_study(study: Study) -> dict[str, list[str]]:
    facts = describe_design(study.design)
    for name, size in Pilot.objects.filter(study=study).values_list("name", "size"):
        facts["Pilot"] = [f"{counted(size, 'row')} from {name} steer the search, and are not counted in the report"]
    return facts
