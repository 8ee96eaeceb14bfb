"""Pages."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts.access import signed_in
from accounts.views import member_page
from approvals import access


@require_safe
@member_page
def inbox(request: HttpRequest) -> HttpResponse:
    return render(request, "approvals/inbox.html")


@require_safe
@member_page
def credentials(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    context = {"credentials": access.credentials_of(user).select_related("team"), "programs": access.programs_of(user)}
    return render(request, "approvals/credentials.html", context)
