"""The two layers exist from the start, so that admins edit them and never add one."""

from typing import Any

from django.db import migrations


def create_layers(apps: Any, schema_editor: Any) -> None:
    for layer in ("scope", "instructions"):
        apps.get_model("prompts", "Prompt").objects.get_or_create(layer=layer)


class Migration(migrations.Migration):
    dependencies = [("prompts", "0001_initial")]
    operations = [migrations.RunPython(create_layers, migrations.RunPython.noop)]
