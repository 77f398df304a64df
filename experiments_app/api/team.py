"""Endpoints for a study's members and invitations."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from experiments_app.access import Ability
from experiments_app.models import Invitation, Membership
from experiments_app.services.team import invitations, members

from .base import Endpoint, StudyEndpoint, documented
from .throttles import shows_limits


class RoleSerializer(serializers.Serializer[Any]):
    role = serializers.ChoiceField(Membership.Role.choices)


class InviteSerializer(RoleSerializer):
    email = serializers.EmailField(
        max_length=254, required=False, help_text="Without it, any holder of the link joins."
    )


class MemberSerializer(serializers.ModelSerializer[Membership]):
    email = serializers.CharField(source="user.email")
    email_confirmed = serializers.BooleanField(source="user.email_proved")

    class Meta:
        model = Membership
        fields = ["id", "email", "email_confirmed", "role"]


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    email = serializers.CharField(allow_blank=True)
    inviter = serializers.CharField(source="inviter.email")

    class Meta:
        model = Invitation
        fields = ["id", "role", "email", "mailed", "inviter", "expires_at"]


class InvitedSerializer(serializers.Serializer[invitations.Invited]):
    invitation = InvitationSerializer()
    link = serializers.CharField(allow_null=True, help_text="To pass on, and shown only now. Null if it was mailed.")
    mail_failed = serializers.BooleanField()


class LinkSerializer(serializers.Serializer[Any]):
    link = serializers.CharField(max_length=500, help_text="The invitation's link.")


class JoinedSerializer(RoleSerializer):
    study = serializers.UUIDField(source="study_id")


class Members(StudyEndpoint):
    needs = {"GET": Ability.FOLLOW}

    @documented("list_members", {200: MemberSerializer(many=True)})
    def get(self, request: Request, **path: Any) -> Response:
        """Who is on the team, and in which role."""
        return Response(MemberSerializer(members.members_of(self.study), many=True).data)


class OneMember(StudyEndpoint):
    needs = {"PUT": Ability.MANAGE, "DELETE": Ability.MANAGE}

    @documented("change_role", {200: MemberSerializer}, RoleSerializer)
    def put(self, request: Request, member_id: int, **path: Any) -> Response:
        """Changes a member's role. A study always keeps an owner."""
        role = self.asked(RoleSerializer)["role"]
        member = members.change_role(study=self.study, user=self.user, member_id=member_id, role=role)
        return Response(MemberSerializer(member).data)

    @documented("remove_member", {204: None})
    def delete(self, request: Request, member_id: int, **path: Any) -> Response:
        """Removes a member. The results that they uploaded stay."""
        members.remove(study=self.study, user=self.user, member_id=member_id)
        return Response(status=204)


class Leave(StudyEndpoint):
    needs = {"POST": Ability.FOLLOW}

    @documented("leave_study", {204: None})
    def post(self, request: Request, **path: Any) -> Response:
        """Takes the caller off the team."""
        members.leave(study=self.study, user=self.user)
        return Response(status=204)


class Invitations(StudyEndpoint):
    needs = {"GET": Ability.MANAGE, "POST": Ability.MANAGE}

    @documented("list_invitations", {200: InvitationSerializer(many=True)})
    def get(self, request: Request, **path: Any) -> Response:
        """The invitations that can still be accepted."""
        return Response(InvitationSerializer(self.study.invitations.open(), many=True).data)

    @documented("invite", {201: InvitedSerializer}, InviteSerializer)
    def post(self, request: Request, **path: Any) -> Response:
        """Invites one person, who accepts at the link or, with a token, by `accept_invitation`."""
        asked, site = self.asked(InviteSerializer), request.build_absolute_uri("/")
        with shows_limits():
            invited = invitations.invite(study=self.study, user=self.user, site=site, **asked)
        return Response(InvitedSerializer(invited).data, status=201)


class OneInvitation(StudyEndpoint):
    needs = {"DELETE": Ability.MANAGE}

    @documented("revoke_invitation", {204: None})
    def delete(self, request: Request, invitation_id: int, **path: Any) -> Response:
        """Stops its link from working."""
        invitations.revoke(study=self.study, user=self.user, invitation_id=invitation_id)
        return Response(status=204)


class Accept(Endpoint):
    @documented("accept_invitation", {200: JoinedSerializer}, LinkSerializer)
    def post(self, request: Request) -> Response:
        """Joins a team. An account made by `blin token` has no password with which to do so in a browser."""
        secret = self.asked(LinkSerializer)["link"].rstrip("/").rpartition("/")[2]
        return Response(JoinedSerializer(invitations.accept(secret=secret, user=self.user)).data)
