"""The ready-made HR group, and the import's own permission for those who could import before."""

from typing import Any

from django.contrib.auth.management import create_permissions
from django.db import migrations
from django.db.models import Q

GROUP = """
    hr.view_employee hr.add_employee hr.change_employee hr.import_employees
    hr.view_balance hr.add_balance hr.change_balance
    hr.view_leaverequest hr.change_leaverequest auth.view_user
"""
FORMER = "hr.add_employee hr.change_employee hr.change_balance auth.add_user auth.change_user"


def grant(apps: Any, schema_editor: Any) -> None:
    for label in ("auth", "hr"):  # Django would create them only after the last migration
        config = apps.get_app_config(label)
        config.models_module = True
        create_permissions(config, verbosity=0, apps=apps)

    def permissions(names: str) -> list[Any]:
        find = apps.get_model("auth", "Permission").objects.get
        pairs = (name.split(".") for name in names.split())
        return [find(content_type__app_label=app, codename=code) for app, code in pairs]

    [importing] = permissions("hr.import_employees")
    groups = apps.get_model("auth", "Group").objects.all()
    users = apps.get_model("auth", "User").objects.all()
    for each in permissions(FORMER):
        groups = groups.filter(permissions=each)
        users = users.filter(
            pk__in=users.model.objects.filter(
                Q(user_permissions=each) | Q(groups__permissions=each)
            )
        )
    importing.group_set.add(*groups)
    importing.user_set.add(*users.exclude(groups__in=groups))

    group, created = groups.model.objects.get_or_create(name="HR")
    if created:  # the members of one that exists must gain nothing
        group.permissions.set(permissions(GROUP))


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
        ("hr", "0002_half_days"),
    ]
    operations = [migrations.RunPython(grant, migrations.RunPython.noop)]
