"""Pages, and routes under /api/v1/."""

from django.urls import path

from approvals import api, host_api, views

urlpatterns = [
    path("approvals/", views.inbox, name="approvals"),
    path("credentials/", views.credentials, name="credentials"),
]

api_patterns = [
    path("credentials/", api.Credentials.as_view()),
    path("credentials/<uuid:credential_id>/", api.OneCredential.as_view()),
    path("drafts/", api.Drafts.as_view()),
    path("drafts/waiting/", api.Waiting.as_view()),
    path("drafts/<uuid:draft_id>/", api.OneDraft.as_view()),
    path("drafts/<uuid:draft_id>/runs/<uuid:run_id>/", api.RunOutput.as_view()),
    path("programs/", api.Programs.as_view()),
    path("programs/<uuid:program_id>/", api.OneProgram.as_view()),
    path("host/catalog/", host_api.Catalog.as_view()),
    path("host/drafts/", host_api.NewDraft.as_view()),
    path("host/drafts/<uuid:draft_id>/", host_api.DraftReport.as_view()),
]
