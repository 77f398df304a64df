"""Who may do what. Every page and endpoint reaches a study through here."""

from uuid import UUID

from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from experiments_app.models import Study, User


def studies_of(user: User | AnonymousUser) -> QuerySet[Study]:
    if not isinstance(user, User):
        return Study.objects.none()
    return Study.objects.filter(memberships__user=user).order_by("-updated_at")


def get_study(user: User | AnonymousUser, study_id: UUID) -> Study:
    """Someone else's study is not found, so that even its existence stays private."""
    return get_object_or_404(studies_of(user), pk=study_id)
