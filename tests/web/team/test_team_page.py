import pytest

from experiments_app.models import Membership
from tests.studies import draft
from tests.web.reading import address, words


def test_only_an_owner_with_a_fellow_owner_is_offered_a_change_of_role_or_leaving(client, owner, outsider):
    study = draft(owner)

    def offers():
        page = words(client.get(address("team", study)))
        return [offer in page for offer in ("Leave this study", f"the role of {owner.email}")]

    Membership.objects.create(study=study, user=outsider, role="analyst")
    assert offers() == [False, False]
    Membership.objects.update(role="owner")
    assert offers() == [True, True]


@pytest.mark.parametrize("sends_mail", [True, False])
def test_a_choice_of_emails_is_offered_only_where_mail_is_sent(client, owner, settings, sends_mail):
    settings.SENDS_MAIL, study = sends_mail, draft(owner)
    assert (address("study-emails", study) in client.get(address("team", study)).text) == sends_mail
