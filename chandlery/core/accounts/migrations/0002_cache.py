from django.core.management import call_command
from django.db import migrations


def create_cache_table(*_: object) -> None:
    """Sign-in limits are counted there, so `migrate` must be all that a new home needs."""
    call_command("createcachetable", verbosity=0)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]
    operations = [migrations.RunPython(create_cache_table, migrations.RunPython.noop)]
