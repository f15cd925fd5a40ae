"""Django's admin, with our site in place of its own."""

from django.contrib.admin import apps


class BackofficeConfig(apps.AdminConfig):
    default_site = "assistant.backoffice.site.Site"
