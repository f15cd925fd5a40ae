"""Django's admin, with our site in place of its own."""

from django.contrib.admin import apps


class SiteConfig(apps.AdminConfig):
    default_site = "config.admin.site.Site"
