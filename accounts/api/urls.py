"""Routes under /api/v1/."""

from django.urls import path

from accounts.api import invitations, machines, push, teams, vault

urlpatterns = [
    path("me/", vault.Me.as_view()),
    path("vault/", vault.MyVault.as_view()),
    path("push/", push.Push.as_view()),
    path("teams/", teams.Teams.as_view()),
    path("teams/<uuid:team_id>/roster/", teams.TeamRoster.as_view()),
    path("teams/<uuid:team_id>/members/", teams.Members.as_view()),
    path("teams/<uuid:team_id>/members/<str:username>/", teams.Member.as_view()),
    path("teams/<uuid:team_id>/invitations/", invitations.Invitations.as_view()),
    path("teams/<uuid:team_id>/invitations/<slug:invitation_id>/", invitations.OneInvitation.as_view()),
    path("tickets/", invitations.Ticket.as_view()),
    path("acceptances/", invitations.Acceptance.as_view()),
    path("links/", machines.Links.as_view()),
    path("links/<slug:handle>/", machines.Link.as_view()),
    path("machines/", machines.Machines.as_view()),
    path("machines/<slug:machine_id>/", machines.OneMachine.as_view()),
    path("host/", machines.ThisMachine.as_view()),
    path("audit/", teams.Audit.as_view()),
]
