"""The ready-made groups. A migration runs once, so what admins later do to them stays."""

from typing import Any

from django.contrib.auth.management import create_permissions
from django.db import migrations

GROUPS = {
    "Editors": """
        view_document add_document change_document delete_document publish_document
        view_fragment add_fragment change_fragment delete_fragment
        view_prompt change_prompt
        view_widget change_widget
        view_widgettranslation add_widgettranslation change_widgettranslation delete_widgettranslation
        view_gap change_gap view_conversation view_statistics test_connection
    """,
    "Support": """
        view_handoff change_handoff
        view_document view_fragment view_gap view_conversation view_statistics
    """,
}
APPS = ("assistant", "knowledge", "prompts")


def create_groups(apps: Any, schema_editor: Any) -> None:
    for label in APPS:  # Django would create their permissions only after the last migration
        config = apps.get_app_config(label)
        config.models_module = True
        create_permissions(config, verbosity=0, apps=apps)
    ours = apps.get_model("auth", "Permission").objects.filter(content_type__app_label__in=APPS)
    for name, codenames in GROUPS.items():
        group, created = apps.get_model("auth", "Group").objects.get_or_create(name=name)
        if created:
            group.permissions.set([ours.get(codename=codename) for codename in codenames.split()])


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0005_digests"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
        ("knowledge", "0001_initial"),
        ("prompts", "0002_layers"),
    ]
    operations = [migrations.RunPython(create_groups, migrations.RunPython.noop)]
