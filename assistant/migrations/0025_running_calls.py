"""Until when a confirmed call may still be running."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0024_checks"),
    ]

    operations = [
        migrations.AddField(
            model_name="toolcall",
            name="running_until",
            field=models.DateTimeField(editable=False, null=True),
        ),
    ]
