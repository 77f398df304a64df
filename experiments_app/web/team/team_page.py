"""A study's team: who is on it, and who has been invited."""

from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from experiments_app.access import Ability
from experiments_app.models import Membership, Study
from experiments_app.services.changes import Refusal
from experiments_app.services.team import invitations, mail, members
from experiments_app.web.limits import shows_limits
from experiments_app.web.study_views import Request, posted, refusals_on, study_view

Role = Membership.Role
DUTIES = {
    Role.OWNER: "Does everything, including managing the team and voiding, archiving or deleting.",
    Role.ANALYST: "Designs and runs the study, and sees all its data.",
    Role.FIELD: "Gets sheets and uploads results. Sees no estimates, and nobody else’s results.",
    Role.VIEWER: "Reads the design, the data and the report. Changes nothing.",
}


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices, initial=Role.FIELD)


class InviteForm(RoleForm):
    email = forms.EmailField(label="Email (optional)", max_length=254, required=False)
    field_order = ["email"]


@study_view(Ability.FOLLOW, "GET", "POST", to_post=Ability.MANAGE)
@never_cache
@shows_limits
def show(request: Request, study: Study) -> HttpResponse:
    """A new link is shown in the answer to its POST: a redirect would have to store it."""
    form, invited = InviteForm(posted(request)), None
    if form.is_valid():
        with refusals_on(form):
            site = request.build_absolute_uri("/")
            invited = invitations.invite(study=study, user=request.user, site=site, **form.cleaned_data)
            if not invited.link:
                messages.success(request, f"The invitation was sent to {invited.invitation.email}.")
                return redirect("team", study.pk)
            form = InviteForm(initial={"role": invited.invitation.role})
    team = list(members.members_of(study))
    owners = [member for member in team if member.role == Role.OWNER]
    context = {
        "study": study,
        "members": team,
        "sole_owner": owners[0] if len(owners) == 1 else None,
        "invitations": study.invitations.open().select_related("inviter"),
        "duties": DUTIES,
        "form": form,
        "invited": invited,
        "local": invited and urlsplit(invited.link or "").hostname in ("127.0.0.1", "localhost"),
        "sends_mail": mail.carries_secrets(),
    }
    return render(request, "team/show.html", context)


@study_view(Ability.MANAGE, "POST")
def change_role(request: Request, study: Study, member_id: int) -> HttpResponse:
    try:
        if not (form := RoleForm(request.POST)).is_valid():
            raise Refusal("Choose one of the four roles.", "role")
        member = members.change_role(study=study, user=request.user, member_id=member_id, **form.cleaned_data)
        messages.success(request, f"The role of {member.user.email} is now {member.role}.")
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("team", study.pk)


@study_view(Ability.MANAGE, "GET", "POST")
def remove(request: Request, study: Study, member_id: int) -> HttpResponse:
    if request.method == "GET":
        member = get_object_or_404(members.members_of(study), pk=member_id)
        return render(request, "team/remove.html", {"study": study, "member": member})
    member = members.remove(study=study, user=request.user, member_id=member_id)
    messages.success(request, f"{member.user.email} is no longer on the team.")
    return redirect("studies") if member.user == request.user else redirect("team", study.pk)


@study_view(Ability.FOLLOW, "POST")
def leave(request: Request, study: Study) -> HttpResponse:
    try:
        members.leave(study=study, user=request.user)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("team", study.pk)
    messages.success(request, f"You have left “{study.name}”.")
    return redirect("studies")


@study_view(Ability.MANAGE, "POST")
def revoke(request: Request, study: Study, invitation_id: int) -> HttpResponse:
    invitations.revoke(study=study, user=request.user, invitation_id=invitation_id)
    messages.success(request, "That invitation no longer works.")
    return redirect("team", study.pk)
