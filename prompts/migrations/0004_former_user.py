"""The name of a version's author, once their account is deleted."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("prompts", "0003_assistants"),
    ]

    operations = [
        migrations.AddField(
            model_name="historicalprompt",
            name="former_user",
            field=models.CharField(db_default="", default="", max_length=150),
        ),
    ]
