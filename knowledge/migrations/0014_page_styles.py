from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0013_folders")]

    operations = [migrations.AddField("page", "styles", models.JSONField(default=dict))]
