"""Archiving or deleting a study, erasing a participant, and a member's choice of emails."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from experiments_app import access
from experiments_app.access import Ability
from experiments_app.models import Study
from experiments_app.services.keeping import archiving, deletion, erasure
from experiments_app.services.team import mail, notices
from experiments_app.web.study_views import Request, posted, refusals_on, study_view

UNREMEMBERED = forms.TextInput({"autocomplete": "off"})


class DeleteForm(forms.Form):
    name = forms.CharField(label="To confirm, type the study’s name", widget=UNREMEMBERED)


class EraseForm(forms.Form):
    participant = forms.CharField(label="Their id on the roster, or an assignment id", widget=UNREMEMBERED)


@study_view(Ability.MANAGE, "GET")
def show(request: Request, study: Study) -> HttpResponse:
    return render(request, "team/manage.html", {"study": study})


@study_view(Ability.MANAGE, "POST")
def archive(request: Request, study: Study) -> HttpResponse:
    if request.POST.get("archived") == "0":
        archiving.bring_back(study=study, user=request.user)
        messages.success(request, "The study is back, and can be changed again.")
    else:
        archiving.archive(study=study, user=request.user)
        messages.success(request, "The study was archived.")
    return redirect("study", study.pk)


@study_view(Ability.MANAGE, "GET", "POST")
def delete(request: Request, study: Study) -> HttpResponse:
    draft, form = study.status == Study.Status.DRAFT, DeleteForm(posted(request))
    if request.method == "POST" and (draft or form.is_valid()):
        with refusals_on(form):
            deletion.delete_study(study=study, name=None if draft else form.cleaned_data["name"])
            messages.success(request, f"The {'draft' if draft else 'study'} was deleted.")
            return redirect("studies")
    return render(request, "team/delete.html", {"study": study, "form": form, "draft": draft})


@study_view(Ability.MANAGE, "GET", "POST")
def erase(request: Request, study: Study) -> HttpResponse:
    """Even the search is posted, which keeps the id out of servers' logs and the browser's history."""
    form, cells = EraseForm(posted(request)), None
    if form.is_valid():
        with refusals_on(form):
            if "confirmed" in request.POST:
                label = erasure.erase(study=study, user=request.user, **form.cleaned_data)
                messages.success(request, f"The identifiers were erased. Sheets and data now show {label}.")
                return redirect("study-manage", study.pk)
            unit, layout = erasure.find(study, form.cleaned_data["participant"]).unit, study.design.roster
            cells = layout and [(layout.id, unit.label), *zip(layout.carry, unit.carried, strict=True)]
    return render(request, "team/erase.html", {"study": study, "form": form, "cells": cells})


@study_view(Ability.FOLLOW, "GET", "POST")
def emails(request: Request, study: Study) -> HttpResponse:
    if request.method == "POST":
        notices.choose(study=study, user=request.user, emailed=request.POST.get("emailed") == "1")
        return redirect("study-emails", study.pk)
    held = access.ABILITIES[access.role_in(study)]
    context = {
        "study": study,
        "sends_mail": settings.SENDS_MAIL,
        "can_confirm": mail.carries_secrets(),
        "emailed": notices.is_emailed(study, request.user),
        "subjects": [notice.subject for notice in notices.NOTICES.values() if notice.told in held],
    }
    return render(request, "team/emails.html", context)
