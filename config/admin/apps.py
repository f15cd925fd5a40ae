"""Django's admin with our site in place of its own, and libraries under names that users know."""

import axes.apps
from django.apps import AppConfig
from django.contrib.admin import apps
from django.utils.translation import gettext_lazy as _


class SiteConfig(apps.AdminConfig):
    default_site = "config.admin.site.Site"


class AxesConfig(axes.apps.AppConfig):
    verbose_name = _("Access")


class KnoxConfig(AppConfig):
    name = "knox"
    verbose_name = _("Access")
