"""Start-up: make migrations safe to interrupt."""

from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate

from config.database import records


class Config(AppConfig):
    name = "config"

    def ready(self) -> None:
        pre_migrate.connect(records.before_migrating, self)
        post_migrate.connect(records.after_migrating, self)
