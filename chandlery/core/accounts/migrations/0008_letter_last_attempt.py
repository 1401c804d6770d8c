from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0007_seal_second_factors_and_sessions"),
    ]

    operations = [
        migrations.AddField(
            model_name="letter",
            name="last_attempt_at",
            field=models.DateTimeField(null=True),
        ),
    ]
