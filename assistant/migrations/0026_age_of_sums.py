"""When each month's cost was last added up."""

import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("assistant", "0025_running_calls")]

    operations = [
        migrations.AddField(
            model_name="month",
            name="summed_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
    ]
