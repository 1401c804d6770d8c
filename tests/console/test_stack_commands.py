"""The management commands that `chandlery up` calls."""

import pytest
from django.core.management import CommandError, call_command

from chandlery.core.accounts.models import User


def test_a_deployment_gets_no_demo_accounts(db, settings):
    settings.DEPLOYED = True
    with pytest.raises(CommandError, match="only for the embedded stack"):
        call_command("seed_demo")
    assert not User.objects.exists()


def test_a_mirror_is_ready_only_once_it_has_synced_since_the_start(pages):
    call_command("check_ready", "mirror", "local", "2000-01-01T00:00Z")
    with pytest.raises(CommandError, match="has not caught up"):
        call_command("check_ready", "mirror", "local", "2999-01-01T00:00Z")
