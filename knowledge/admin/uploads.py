"""The upload page in admin, with what became of each file that the user has sent."""

from datetime import timedelta
from typing import cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.embedding import indexing
from knowledge.importing.models import UNFINISHED, Upload
from knowledge.models import Document
from knowledge.sources.upload_form import UploadForm

LISTED = 200
KEPT = timedelta(days=7)


def upload(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if not (user.has_perm("knowledge.add_document") or user.has_perm("knowledge.change_document")):
        raise PermissionDenied
    form = UploadForm(user, *((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        Upload.objects.filter(created_at__lt=timezone.now() - KEPT).delete()
        form.save()
        return redirect(request.path)
    size = Document.objects.filter(pk=OuterRef("document")).annotate(n=Count("fragments"))
    uploads = list(
        Upload.objects.filter(user=user)
        .defer("data")
        .select_related("document")
        .annotate(fragments=Subquery(size.values("n")))
        .order_by("-pk")[:LISTED]
    )
    context = {
        "title": _("Upload files"),
        "opts": Document._meta,
        "form": form,
        "uploads": uploads,
        "unfinished": any(row.status in UNFINISHED for row in uploads),
        "index": indexing.status(),
    }
    context |= admin.site.each_context(request)
    status = 400 if form.errors else 200
    return render(request, "knowledge/upload.html", context, status=status)
