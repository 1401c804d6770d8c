from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_own_brokers"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="kubeconfigs_to_revoke",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
