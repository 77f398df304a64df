"""Creating, editing, copying and deleting a design before it is launched."""

import hashlib
import json
import secrets
from itertools import count

from django.db import transaction

from experiments_app.assignment_ids import new_prefix
from experiments_app.engine import Design
from experiments_app.models import Membership, Protocol, Study, User

from .changes import WrongStatus, locked, record

# Prefixes start at three letters, and gain one after this many draws in a row were already taken.
DRAWS_PER_LENGTH = 8
UNTITLED = "Untitled study"


def create_study(*, user: User, design: Design, simulation: str = "") -> Study:
    with transaction.atomic():
        for draw in count():
            study, created = Study.objects.get_or_create(
                id_prefix=new_prefix(3 + draw // DRAWS_PER_LENGTH),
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
        _require_draft(study, "edited. Copy it to start a new draft")
        protocol = write_protocol(study, design, version=1)
        study.name = design.name or UNTITLED
        record(study, user, "edited", design=protocol.digest)


def copy_study(*, study: Study, user: User) -> Study:
    """A new draft with the same design. It draws a seed of its own, so that its sheets do not repeat the first's."""
    document = study.design.to_dict()
    document.pop("seed", None)
    document["name"] = study.name if study.name.endswith("(copy)") else f"{study.name[:100]} (copy)"
    return create_study(user=user, design=Design.from_dict(document))


def delete_draft(*, study: Study) -> None:
    with locked(study) as study:
        _require_draft(study, "deleted")
        study.delete()


def write_protocol(study: Study, design: Design, *, version: int) -> Protocol:
    document = design.to_dict()
    digest = hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()
    study.protocol, _ = Protocol.objects.update_or_create(
        study=study, version=version, defaults={"document": document, "digest": digest}
    )
    return study.protocol


def _require_draft(study: Study, action: str) -> None:
    if study.status != Study.Status.DRAFT:
        raise WrongStatus(f"This study has been launched, so it cannot be {action}.")
