"""Pages, and routes under /api/v1/."""

from django.urls import path, re_path

from sessions_app import api, host_api, views
from shellboard.protocol.keys import SESSION_ID_PATTERN

urlpatterns = [
    path("", views.board, name="home"),
    path("briefing/", views.briefing, name="briefing"),
    re_path(rf"^s/(?P<session_id>{SESSION_ID_PATTERN})/?$", views.viewer, name="viewer"),
    path("sessions/<slug:session_id>/", views.terminal, name="terminal"),
]

api_patterns = [
    path("sessions/", api.Sessions.as_view()),
    path("sessions/<slug:session_id>/", api.OneSession.as_view()),
    path("sessions/<slug:session_id>/shares/<str:username>/", api.SessionShare.as_view()),
    path("sessions/<slug:session_id>/owner/<str:username>/", api.SessionOwner.as_view()),
    path("sessions/<slug:session_id>/consents/<slug:kind>/", api.SessionConsent.as_view()),
    path("host/sessions/<slug:session_id>/", host_api.SessionPolicy.as_view()),
    path("host/sessions/<slug:session_id>/envelope/", host_api.SessionEnvelope.as_view()),
    path("host/sessions/<slug:session_id>/ticket/", host_api.SummaryTicket.as_view()),
]
