import pytest
from rest_framework.test import APIClient

from experiments_app.services.team.accounts import issue_token


@pytest.fixture
def api(owner):
    return APIClient(HTTP_AUTHORIZATION=f"Token {issue_token(email=owner.email)}")
