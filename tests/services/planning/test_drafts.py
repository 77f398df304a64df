import pytest

from experiments_app.engine import Design
from experiments_app.models import Assignment, Batch, Study
from experiments_app.reads import queries
from experiments_app.services.changes import WrongStatus
from experiments_app.services.planning import drafts
from experiments_app.services.running import batches
from tests.studies import DESIGN, draft, fresh, launched, sheet_rows


def test_launch_locks_the_design(owner):
    study = launched(owner)
    with pytest.raises(WrongStatus):
        drafts.edit_draft(study=study, user=owner, design=Design.from_dict(DESIGN | {"batches": [9]}))
    assert fresh(study).design.to_dict() == DESIGN


def test_launch_draws_a_seed_and_a_copy_leaves_it_out(owner):
    study = launched(owner, seed=None)
    assert isinstance(study.design.seed, int)
    copy = drafts.copy_study(study=study, user=owner)
    assert (copy.status, copy.design.seed, copy.design.factors) == ("draft", None, study.design.factors)


def test_one_seed_gives_the_same_treatments_under_different_ids(owner):
    first, second = sheet_rows(launched(owner)), sheet_rows(launched(owner))
    assert [row["price"] for row in first] == [row["price"] for row in second]
    shared = {row["assignment_id"][4:] for row in first} & {row["assignment_id"][4:] for row in second}
    assert len(shared) < len(first) / 2  # two random keys now and then give a few ids the same letters


def test_a_second_launch_from_a_stale_page_leaves_nothing_behind(owner):
    stale = draft(owner)
    batches.launch(study=fresh(stale), user=owner)
    before = sheet_rows(stale)
    batches.launch(study=stale, user=owner)
    assert sheet_rows(stale) == before
    assert (Batch.objects.count(), Assignment.objects.count()) == (1, 40)


def test_a_design_edited_during_its_launch_is_not_launched(owner):
    stale = draft(owner)
    drafts.edit_draft(study=stale, user=owner, design=Design.from_dict(DESIGN | {"batches": [9]}))
    with pytest.raises(WrongStatus, match="edited"):
        batches.launch(study=stale, user=owner)
    assert (fresh(stale).status, queries.batches(stale).count(), Assignment.objects.count()) == ("draft", 0, 0)


def test_prefixes_grow_when_the_short_ones_are_taken(owner, monkeypatch):
    monkeypatch.setattr(drafts, "new_prefix", lambda length: "B" * length)
    draft(owner), draft(owner)
    assert sorted(Study.objects.values_list("id_prefix", flat=True)) == ["BBB", "BBBB"]
