"""The answers about one file of results that the next one starts from.

They decide what a cell means, and the API applies them unasked. So a field member, who may not change other people's
results, has answers of their own, and only those who run the study set everybody's.
"""

from typing import Any

from experiments_app.models import Membership, Study, User


def recall(study: Study, user: User) -> dict[str, Any]:
    own = study.memberships.filter(user=user, role=Membership.Role.FIELD).values_list("reading", flat=True).first()
    return dict(own or study.reading)


def remember(study: Study, user: User, reading: dict[str, Any]) -> None:
    """The caller saves the locked study. A correction to its answers replaces the field members' own."""
    if study.memberships.filter(user=user, role=Membership.Role.FIELD).update(reading=reading):
        return
    if reading != study.reading:
        study.reading = reading
        study.memberships.update(reading={})
