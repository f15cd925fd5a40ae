"""Importing this sets Django up in this process, on a database that is thrown away."""

import os

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()
