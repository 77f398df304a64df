"""Changes to who is on a study's team, and in which role."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from experiments_app.models import Membership, Study, User
from experiments_app.services.changes import Refusal, locked, record
from experiments_app.services.intake.files import discard_file

Role = Membership.Role


def members_of(study: Study) -> QuerySet[Membership]:
    return study.memberships.select_related("user").order_by("user__email")


@contextmanager
def managed(study: Study, user: User) -> Iterator[Study]:
    """The locked study. Another owner may have demoted this one since the request was let in."""
    with locked(study, archived_too=True) as study:
        if not study.memberships.filter(user=user, role=Role.OWNER).exists():
            raise PermissionDenied("You are no longer an owner of this study.")
        yield study


def change_role(*, study: Study, user: User, member_id: int, role: str) -> Membership:
    with managed(study, user) as study:
        member = get_object_or_404(members_of(study), pk=member_id)
        if member.role != role:
            _give_up_role(member, keeps_files=role in (Role.OWNER, Role.ANALYST))
            was, member.role = member.role, role
            member.save()
            record(study, user, "role_changed", member=member.user.email, was=was, role=role)
    return member


def remove(*, study: Study, user: User, member_id: int) -> Membership:
    with managed(study, user) as study:
        member = get_object_or_404(members_of(study), pk=member_id)
        _drop(member)
        record(study, user, "member_removed", member=member.user.email, role=member.role)
    return member


def leave(*, study: Study, user: User) -> None:
    with locked(study, archived_too=True) as study:
        member = get_object_or_404(members_of(study), user=user)
        _drop(member)
        record(study, user, "left", role=member.role)


def _drop(member: Membership) -> None:
    _give_up_role(member, keeps_files=False)
    member.delete()


def _give_up_role(member: Membership, *, keeps_files: bool) -> None:
    """Takes away what the role allowed, and any invitation that would bring a role back."""
    study, user = member.study, member.user
    if not study.memberships.filter(role=Role.OWNER).exclude(pk=member.pk).exists():
        raise Refusal("A study needs an owner. Make someone else an owner first.", "role")
    study.invitations.filter(Q(inviter=user) | Q(email=user.email)).delete()
    if not keeps_files:
        for waiting in study.waiting_files.filter(user=user):
            discard_file(waiting=waiting)
