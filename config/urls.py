"""Pages. Sockets are in `sessions_app.routing`."""

from django.urls import include, path, re_path

from config import views

urlpatterns = [
    path("", views.home, name="home"),
    re_path(r"^healthz/?$", views.health, name="health"),
    path("", include("sessions_app.urls")),
]
