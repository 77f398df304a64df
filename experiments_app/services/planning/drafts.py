"""Creating, editing and copying a design before it is launched."""

import secrets
from collections.abc import Mapping
from itertools import count
from typing import Any

from django.db import transaction

from experiments_app.assignment_ids import new_prefix
from experiments_app.engine import Design
from experiments_app.models import Membership, Pilot, Protocol, Study, User
from experiments_app.reads import queries
from experiments_app.services.changes import Refusal, locked, record, require_draft

# Prefixes start at three letters, and gain one after this many draws in a row were already taken.
DRAWS_PER_LENGTH = 8
UNTITLED = "Untitled study"


def create_study(*, user: User, design: Design, simulation: str = "") -> Study:
    with transaction.atomic():
        for draw in count():
            study, created = Study.objects.get_or_create(
                id_prefix=new_prefix(3 + draw // DRAWS_PER_LENGTH),
                imported=False,
                defaults={"name": design.name or UNTITLED, "simulation": simulation, "id_key": secrets.token_hex(16)},
            )
            if created:
                break
        Membership.objects.create(study=study, user=user, role=Membership.Role.OWNER)
        protocol = write_protocol(study, design, version=1)
        record(study, user, "created", design=protocol.digest)
    return study


def edit_draft(*, study: Study, user: User, design: Design) -> None:
    with locked(study) as study:
        require_draft(study, "its design changes only by an amendment")
        _require_same_columns(study, design)
        protocol = write_protocol(study, design, version=1)
        study.name = design.name or UNTITLED
        record(study, user, "edited", design=protocol.digest)


def change_draft(*, study: Study, user: User, changes: Mapping[str, Any]) -> None:
    with locked(study) as study:
        edit_draft(study=study, user=user, design=study.design.changed(changes))


def copy_study(*, study: Study, user: User) -> Study:
    """A new draft with the same design. It draws a seed of its own, so that its sheets do not repeat the first's."""
    document = study.design.to_dict()
    document.pop("seed", None)
    document["name"] = study.name if study.name.endswith("(copy)") else f"{study.name[:100]} (copy)"
    return create_study(user=user, design=Design.from_dict(document))


def write_protocol(study: Study, design: Design, *, version: int, **details: Any) -> Protocol:
    study.protocol, _ = Protocol.objects.update_or_create(
        study=study, version=version, defaults={"document": design.to_dict(), "digest": design.digest, **details}
    )
    return study.protocol


def _require_same_columns(study: Study, design: Design) -> None:
    """An uploaded roster or pilot kept only the columns that the design named at the time."""
    if queries.roster_size(study):
        old, new = (each.roster and each.roster.model_dump(exclude={"reusable"}) for each in (study.design, design))
        if old != new:
            raise Refusal("To change the roster's columns, remove the roster and upload it again.", "roster")
    for pilot in Pilot.objects.filter(study=study):
        for name in [*(factor.name for factor in design.factors), *design.needed_outcomes]:
            if name not in pilot.columns:
                raise Refusal(f"The pilot's data have no column {name}. Remove them first.", "pilot")
