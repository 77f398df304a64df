"""A roster whose columns are chosen from its file, so that the design's `roster` comes and goes with its units."""

from experiments_app.models import Study, User, WaitingFile
from experiments_app.reads import queries
from experiments_app.services.changes import locked
from experiments_app.services.intake import files, rosters
from experiments_app.services.planning import drafts
from experiments_app.tabular import Choices


def can_choose(study: Study) -> bool:
    """Until a draft has units, its columns can be chosen."""
    return study.status == Study.Status.DRAFT and not queries.roster_size(study)


def confirm_roster(*, waiting: WaitingFile, user: User, consent: files.Consent) -> dict[str, int]:
    """Adds the file's units. The design takes the chosen columns only from a file that will be accepted."""
    if waiting.layout and can_choose(study := waiting.study):
        design, choices = study.design.changed({"roster": waiting.layout}), Choices.from_dict(waiting.choices)
        rosters.require_settled(rosters.preview_roster(study, waiting.content, choices, design), consent)
        drafts.change_draft(study=study, user=user, changes={"roster": waiting.layout})
        waiting.study = Study.objects.get(pk=waiting.study_id)
    return files.confirm_file(waiting, rosters.add_units, user=user, consent=consent)


def remove_with_columns(*, study: Study, user: User) -> None:
    with locked(study) as study:
        rosters.remove_roster(study=study, user=user)
        drafts.change_draft(study=study, user=user, changes={"roster": None})
