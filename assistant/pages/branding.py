"""Serves the organisation's logo, and its colour as a style sheet."""

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.cache import patch_cache_control
from django.views.decorators.http import require_safe

from assistant.models import Organisation, colours

DAY = 24 * 3600
# Of the surfaces in chat/base.css, those on which a colour stands out least.
LIGHT, DARK = "#e9e9e4", "#202624"


@require_safe
def logo(request: HttpRequest) -> HttpResponse:
    """Its address changes with it."""
    if not (png := Organisation.current().logo):
        raise Http404
    return _cached(HttpResponse(png, content_type="image/png"))


@require_safe
def theme(request: HttpRequest, digits: str) -> HttpResponse:
    colour = f"#{digits}"
    accents = [colour, colours.legible(colour, DARK, 3)]
    inks = [colours.ink(accent) for accent in accents]
    pairs = {
        "accent": accents,
        "on-accent": inks,
        "accent-hover": [colours.legible(a, colours.ink(a), 9) for a in accents],
        "link": [colours.legible(colour, surface, 4.5) for surface in (LIGHT, DARK)],
    }
    light, dark = ("".join(f"--{name}:{pair[n]};" for name, pair in pairs.items()) for n in (0, 1))
    sheet = (
        f"html:root{{{light}}}html:root[data-theme=dark]{{{dark}}}"  # admin's switch
        f"@media (prefers-color-scheme:dark){{html:root:not([data-theme=light]){{{dark}}}}}"
    )
    return _cached(HttpResponse(sheet, content_type="text/css"))


def _cached(response: HttpResponse) -> HttpResponse:
    patch_cache_control(response, public=True, max_age=DAY)
    return response
