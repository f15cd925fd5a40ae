"""What every page must say about the state of the site."""

from django import template
from django.conf import settings
from django.utils.translation import gettext as _

from assistant import demo

register = template.Library()


@register.simple_tag
def site_notices() -> list[str]:
    notices = []
    if settings.PARLOIR_MODE == "search":
        notices.append(_("Search mode: answers are quoted from the documents, with no AI model."))
    if demo.is_loaded():
        notices.append(_("Fictional sample data is loaded."))
    return notices
