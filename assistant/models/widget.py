"""How the widget looks and what it says first, as admins set it."""

from django.conf import settings
from django.core.validators import RegexValidator, URLValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

BUILT_IN = {
    "title": _("Assistant"),
    "greeting": _("How can I help?"),
    "suggestions": "",
    "disclosure": _("This is an AI. It can make mistakes."),
}


class Wording(models.Model):
    title = models.CharField(_("title"), max_length=60, blank=True)
    greeting = models.TextField(_("greeting"), max_length=500, blank=True)
    suggestions = models.TextField(
        _("suggested questions"), max_length=500, blank=True, help_text=_("One per line.")
    )
    disclosure = models.CharField(_("AI notice"), max_length=200, blank=True)

    class Meta:
        abstract = True


class Widget(Wording):
    """There is one row, or none until an admin first saves it."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    colour = models.CharField(
        _("colour"),
        max_length=7,
        default="#0f6b62",
        validators=[RegexValidator(r"\A#[0-9a-fA-F]{6}\Z")],
    )
    privacy_url = models.URLField(
        _("privacy page"), max_length=500, blank=True, validators=[URLValidator(["http", "https"])]
    )

    class Meta:
        verbose_name = verbose_name_plural = _("widget")

    def __str__(self) -> str:
        return "Parloir"

    @classmethod
    def current(cls, language: str) -> "Widget":
        """The settings to show, each text from its translation, its own field or the built-in."""
        widget = cls.objects.first() or cls()
        translated = WidgetTranslation.objects.filter(language=language).first()
        for name, built_in in BUILT_IN.items():
            text = getattr(translated, name, "") or getattr(widget, name) or str(built_in)
            setattr(widget, name, text)
        return widget

    @property
    def ink(self) -> str:
        """Black or white, whichever has more contrast on the colour by WCAG's formula."""
        channels = (byte / 255 for byte in bytes.fromhex(self.colour[1:]))
        r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return "#000" if 0.2126 * r + 0.7152 * g + 0.0722 * b > 0.179 else "#fff"


class WidgetTranslation(Wording):
    widget = models.ForeignKey(Widget, models.CASCADE, related_name="translations")
    language = models.CharField(_("language"), max_length=7, choices=settings.LANGUAGES)

    class Meta:
        unique_together = [("widget", "language")]
        verbose_name = _("translation")
        verbose_name_plural = _("translations")

    def __str__(self) -> str:
        return self.get_language_display()
