"""The organisation's name, logo and colour in admin."""

from io import BytesIO
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from assistant.models import Organisation

FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
MOST_PIXELS = 25_000_000
LOGO_SIZE = (480, 120)


class OrganisationForm(forms.ModelForm):
    upload = forms.FileField(
        label=_("Logo"),
        required=False,
        help_text=_("A PNG, JPEG, WebP or GIF image, of up to 25 megapixels."),
        widget=forms.FileInput({"accept": ",".join(f"image/{name.lower()}" for name in FORMATS)}),
    )
    remove = forms.BooleanField(label=_("Remove the logo"), required=False)

    class Meta:
        widgets = {"colour": forms.ColorInput}

    def clean_upload(self) -> bytes:
        """Only its pixels are kept, so nothing in the file can ever run."""
        from PIL import Image, ImageOps  # it would slow every start

        if not (upload := self.cleaned_data["upload"]):
            return b""
        try:
            with Image.open(upload, formats=FORMATS) as image:
                if image.width * image.height > MOST_PIXELS:
                    raise ValueError(image.size)
                logo = ImageOps.exif_transpose(image).convert("RGBA")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            raise forms.ValidationError(self.fields["upload"].help_text) from None
        logo.thumbnail(LOGO_SIZE)
        logo.info.clear()
        logo.save(png := BytesIO(), "PNG")
        return png.getvalue()

    def save(self, commit: bool = True) -> Any:
        if self.cleaned_data["upload"] or self.cleaned_data.get("remove"):
            self.instance.logo = self.cleaned_data["upload"]
        return super().save(commit)


@admin.register(Organisation)
class OrganisationAdmin(admin.ModelAdmin):
    form = OrganisationForm

    def get_fields(self, request: HttpRequest, obj: Organisation | None = None) -> Any:
        if not self.has_change_permission(request, obj):
            return ["name", "colour"]
        fields = ["name", "colour", "upload", *(["remove"] if obj and obj.logo else [])]
        return [*fields, "own_tokens"] if request.user.is_superuser else fields

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        organisation, _created = Organisation.objects.get_or_create(pk=1)
        return redirect("admin:assistant_organisation_change", organisation.pk)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
