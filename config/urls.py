"""Pages and the API. Sockets are in `sessions_app.routing`."""

from django.contrib import admin
from django.urls import include, path, re_path

from approvals import urls as approvals
from config import views
from sessions_app.urls import api_patterns

urlpatterns = [
    re_path(r"^healthz/?$", views.health, name="health"),
    path("readyz", views.readiness),
    path("metrics", views.metrics),
    path("manifest.webmanifest", views.manifest, name="manifest"),
    path("worker.js", views.service_worker),
    path("admin/", admin.site.urls),
    path("api/schema/", views.Schema.as_view()),
    path("api/v1/", include("accounts.api.urls")),
    path("api/v1/", include(api_patterns)),
    path("api/v1/", include(approvals.api_patterns)),
    path("", include(approvals)),
    path("", include("accounts.urls")),
    path("", include("sessions_app.urls")),
]
