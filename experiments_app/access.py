"""Who may do what. Every page and endpoint reaches a study through here."""

from dataclasses import dataclass
from enum import Enum
from typing import cast
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet
from django.shortcuts import get_object_or_404

from experiments_app.models import Membership, Study, User

Role = Membership.Role


class Ability(Enum):
    FOLLOW = "see this study"  # its name, its status and what to do next
    COLLECT = "get sheets or upload results"
    READ = "see the design, the data or the findings"
    STEER = "run the study"  # edit, roster, rehearse, launch, close, amend, retract, retry, stop
    MANAGE = "do what is kept for owners"  # team, void, archive, delete, erase


ABILITIES = {
    Role.OWNER: frozenset(Ability),
    Role.ANALYST: frozenset(Ability) - {Ability.MANAGE},
    Role.FIELD: frozenset({Ability.FOLLOW, Ability.COLLECT}),
    Role.VIEWER: frozenset({Ability.FOLLOW, Ability.READ}),
}


@dataclass(frozen=True)
class Can:
    """What a page may offer one member. An archived study offers no change to its fieldwork."""

    collect: bool
    upload: bool
    read: bool
    steer: bool
    void: bool
    manage: bool
    choose_emails: bool

    @classmethod
    def of(cls, role: Role, archived: bool) -> "Can":
        held = ABILITIES[role]
        changes = frozenset() if archived else held
        return cls(
            collect=Ability.COLLECT in held,
            upload=Ability.COLLECT in changes,
            read=Ability.READ in held,
            steer=Ability.STEER in changes,
            void=Ability.MANAGE in changes,
            manage=Ability.MANAGE in held,
            choose_emails=settings.SENDS_MAIL,
        )


def studies_of(user: User | AnonymousUser) -> QuerySet[Study]:
    """Each has the user's `role`."""
    if not isinstance(user, User):
        return Study.objects.none()
    return Study.objects.filter(memberships__user=user).annotate(role=F("memberships__role")).order_by("-updated_at")


def get_study(user: User | AnonymousUser, study_id: UUID, ability: Ability) -> Study:
    """The study, with the user's `role` and `can`. An outsider does not find it, so its existence stays private."""
    study = with_can(get_object_or_404(studies_of(user), pk=study_id))
    require(study, ability)
    return study


def with_can(study: Study) -> Study:
    vars(study)["can"] = Can.of(role_in(study), study.archived)
    return study


def role_in(study: Study) -> Role:
    """The role of the user for whom the study was fetched."""
    return Role(vars(study)["role"])


def can(study: Study) -> Can:
    return cast(Can, vars(study)["can"])


def require(study: Study, ability: Ability) -> None:
    if ability not in ABILITIES[role_in(study)]:
        owners = " or ".join(owner.email for owner in members_who(study, Ability.MANAGE))
        raise PermissionDenied(
            f"Your role in this study is {role_in(study)}, which cannot {ability.value}. "
            f"Ask an owner to do it, or to change your role: {owners}."
        )


def has(study: Study, user: User, ability: Ability) -> bool:
    return members_who(study, ability).filter(pk=user.pk).exists()


def members_who(study: Study, ability: Ability) -> QuerySet[User]:
    roles = [role for role, held in ABILITIES.items() if ability in held]
    return User.objects.filter(memberships__study=study, memberships__role__in=roles).order_by("email")
