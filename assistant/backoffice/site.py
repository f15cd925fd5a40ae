"""The admin site: its name and its menu."""

from django.contrib import admin


class Site(admin.AdminSite):
    site_title = site_header = "Parloir"
    site_url = "/me/ai"
