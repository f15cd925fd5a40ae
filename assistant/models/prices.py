"""A price that an admin has entered, which takes the place of the bundled table's."""

from typing import Any

from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _


def _dollars(name: Any, **options: Any) -> Any:
    least = MinValueValidator(0)
    return models.DecimalField(name, max_digits=10, decimal_places=4, validators=[least], **options)


_AS_INPUT = {"null": True, "blank": True, "help_text": _("If empty, the price of input.")}


class Price(models.Model):
    """In US dollars for a million tokens."""

    model = models.CharField(_("model"), max_length=200, unique=True)
    input = _dollars(_("Input"))
    output = _dollars(_("Output"), help_text=_("Thoughts have this price too."))
    cached = _dollars(_("Cached input"), **_AS_INPUT)
    audio = _dollars(_("Audio input"), **_AS_INPUT)

    class Meta:
        ordering = ["model"]
        verbose_name = _("price")
        verbose_name_plural = _("prices")

    def __str__(self) -> str:
        return self.model
