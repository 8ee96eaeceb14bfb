"""Pages."""

from django.urls import re_path

from sessions_app import views
from shellboard.protocol.keys import SESSION_ID_PATTERN

urlpatterns = [
    re_path(rf"^s/(?P<session_id>{SESSION_ID_PATTERN})/?$", views.viewer, name="viewer"),
]
