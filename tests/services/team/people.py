"""Shortcuts for people, their browsers and their links."""

import re
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.contrib.auth.hashers import make_password
from django.db import connection
from django.test import Client
from django.urls import reverse

from experiments_app.models import User
from tests.web.reading import address

PASSWORD = "maize and millet"


def person(name, **more):
    return User.objects.create(email=f"{name}@example.org", password=make_password(PASSWORD), **more)


def member(study, role):
    return study.memberships.create(user=person(f"{role}{study.memberships.count()}"), role=role)


def browser_of(user):
    browser = Client()
    browser.force_login(user)
    return browser


def roles(study):
    return dict(study.memberships.values_list("user__email", "role"))


def link_in(text):
    return re.search(r"https?://[^\s\"]+/(invitations|accounts)/[^\s\"]+", text)[0]


def invite(user, study, role="field", email=""):
    return browser_of(user).post(address("team", study), {"role": role, "email": email}, follow=True)


def link_for(user, study, role="field", email=""):
    return link_in(invite(user, study, role, email).text)


def choose(link, email="", password=PASSWORD, browser=None):
    return (browser or Client()).post(link, {"email": email, "password": password, "again": password}, follow=True)


def sign_in(email, password=PASSWORD, **request):
    return Client().post(reverse("account_login"), {"login": email, "password": password}, **request)


def together(*actions):
    """Each action's result or exception, with all of them started at once on connections of their own."""
    start = Barrier(len(actions))

    def run(action):
        try:
            connection.ensure_connection()
            start.wait()
            return action()
        except Exception as error:
            return error
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))
