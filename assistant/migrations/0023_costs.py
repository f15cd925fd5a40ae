"""Usage by assistant and by kind of token, and the cost of each month."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0022_prices"),
    ]

    operations = [
        migrations.CreateModel(
            name="Month",
            fields=[
                ("first_day", models.DateField(primary_key=True, serialize=False)),
                ("cost", models.DecimalField(decimal_places=6, default=0, max_digits=20)),
                ("warned_of", models.BigIntegerField(default=0)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AlterModelOptions(
            name="usage",
            options={
                "default_permissions": (),
                "verbose_name": "costs",
                "verbose_name_plural": "costs",
            },
        ),
        migrations.RemoveConstraint(
            model_name="usage",
            name="one_usage",
        ),
        migrations.AddField(
            model_name="usage",
            name="assistant",
            field=models.BigIntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="usage",
            name="audio",
            field=models.BigIntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="usage",
            name="cached",
            field=models.BigIntegerField(db_default=0),
        ),
        migrations.AlterField(
            model_name="turn",
            name="status",
            field=models.CharField(
                choices=[
                    ("answered", "Answered"),
                    ("truncated", "Cut off"),
                    ("stopped", "Stopped"),
                    ("waiting", "Waiting for confirmation"),
                    ("quoted", "Quoted, with no model"),
                    ("closest", "Only the closest passages"),
                    ("blocked", "Blocked by the model"),
                    ("rejected", "Rejected by the model"),
                    ("unavailable", "Model unavailable"),
                    ("capped", "Usage limit reached"),
                    ("failed", "Failed"),
                    ("silent", "No speech"),
                    ("handed_off", "Handed off"),
                    ("person", "Reply from a person"),
                    ("forwarded", "Sent to a person"),
                ],
                default="answered",
                max_length=12,
                verbose_name="status",
            ),
        ),
        migrations.AddConstraint(
            model_name="usage",
            constraint=models.UniqueConstraint(
                fields=("day", "account", "model", "feature", "assistant"), name="one_usage"
            ),
        ),
        # Until there were several assistants, every question was asked of the first.
        migrations.RunSQL(
            "UPDATE assistant_usage SET assistant = 1 WHERE feature IN ('chat', 'voice', 'trial')",
            migrations.RunSQL.noop,
        ),
    ]
