"""Migrates the SQL data that format version 1 stored."""

from datetime import timedelta

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.sessions.backends.db import SessionStore as PlainSessionStore
from django.contrib.sessions.models import Session
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from chandlery.core.accounts.encryption import decrypt
from chandlery.core.accounts.models import Token, User
from chandlery.core.accounts.sign_in.sessions import SessionStore
from chandlery.core.audit.models import AuditEvent
from console.notifications.models import Webhook

VERSION_1 = [("accounts", "0004_own_brokers"), ("notifications", "0005_sealed_url")]
# As that version encrypted whsec_c2lnbmluZw== under the key below.
SEALED = (
    "sealed:gAAAAABrOQ3_s-dpHOSlCKOqsEl8uqqdnqOSmQ1d2Ij6WJ_q_cpev2Ud8_PQ7G4"
    "yhmUsdzcpum_PPStaUCygShk3CLnA02lbewJs-5Ht4cmRqCYBd2GtSAU="
)


def upgrade():
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())


@pytest.fixture
def old_model(transactional_db, settings):
    """Migrates back to version 1. Yields a function that returns a historical model's manager."""
    settings.SECRET_KEY = "the key of release 1"
    executor = MigrationExecutor(connection)
    executor.migrate(VERSION_1)
    apps = executor.loader.project_state(VERSION_1).apps
    yield lambda model: apps.get_model(model).objects
    upgrade()


def record(action, name="", namespace="", **fields):
    return AuditEvent.objects.create(action=action, name=name, namespace=namespace, **fields)


def test_plain_and_encrypted_secrets_and_sessions_all_open_and_none_stays_plain(old_model):
    first, second = (old_model("accounts.User").create(email=f"{n}@demo.example") for n in "ab")
    Authenticator.objects.create(user_id=first.pk, type="totp", data={"secret": "PLAINKEY"})
    codes = {"seed": SEALED, "used_mask": 5}
    Authenticator.objects.create(user_id=first.pk, type="recovery_codes", data=codes)
    values = {"url": "https://hooks.example/T0KEN", "secret": SEALED, "topics": []}
    old_model("notifications.Webhook").create(uid="made", **values)
    old_model("notifications.Webhook").create(uid="moved", previous_secret="whsec_b2xk", **values)
    for uid in ("made", "moved"):
        record("webhook.create", uid=uid, actor=first.email)
    record("webhook.edit", uid="made", actor=second.email, detail={"after": {"name": "Pager"}})
    record("webhook.edit", uid="moved", actor=second.email, detail={"after": {"url": "replaced"}})
    session = PlainSessionStore()
    session["mfa.totp.secret"] = "ENROLLING"
    session.create()

    upgrade()

    assert decrypt(Authenticator.objects.get(type="totp").data["secret"]) == "PLAINKEY"
    assert Authenticator.objects.get(type="recovery_codes").data == codes
    created, moved = Webhook.objects.order_by("uid")
    assert (created.url, created.secret) == ("https://hooks.example/T0KEN", "whsec_c2lnbmluZw==")
    assert created.encrypted_previous_secret == ""
    assert decrypt(moved.encrypted_previous_secret) == "whsec_b2xk"
    assert (created.owner.email, moved.owner.email) == (first.email, second.email)
    assert SessionStore(session.session_key)["mfa.totp.secret"] == "ENROLLING"
    assert not Session.objects.filter(session_key=session.session_key).exists()


def test_tokens_that_outlived_their_holders_last_role_end_and_no_others(old_model):
    acme = old_model("accounts.Organization").create(slug="acme")
    shop = old_model("accounts.Project").create(organization=acme, namespace="acme-shop")
    people = {
        name: old_model("accounts.User").create(email=f"{name}@demo.example")
        for name in ("gone", "back", "stayed", "lead", "staff", "robot")
    }

    def token(name, holder, **fields):
        until = timezone.now() + timedelta(days=1)
        fields |= {"user": people[holder], "scopes": [], "expires_at": until}
        old_model("accounts.Token").create(name=name, secret_hash=name, **fields)

    def join_shop(name):
        old_model("accounts.Membership").create(user=people[name], project=shop, role="developer")
        record("member.set-role", people[name].email, "acme-shop")

    old_model("accounts.User").filter(pk=people["staff"].pk).update(staff_role="support")
    old_model("accounts.User").filter(pk=people["robot"].pk).update(is_token=True)
    acme.admins.add(people["lead"])
    record("organization.add-admin", "lead@demo.example", organization="acme")
    join_shop("stayed")
    for name in ("gone", "back", "stayed", "lead"):
        record("member.set-role", people[name].email, "acme-pilot")
        token(name, name)
    token("staff", "staff")
    token("robot", "robot", project=shop)
    record("project.delete", "acme-pilot", "acme-pilot")
    join_shop("back")
    token("made since", "back")

    upgrade()

    remaining = set(Token.objects.values_list("name", flat=True))
    assert remaining == {"stayed", "lead", "staff", "robot", "made since"}
    marked = User.objects.filter(kubeconfigs_to_revoke=True, session_epoch=1)
    assert [user.email for user in marked] == ["gone@demo.example"]
    assert AuditEvent.objects.filter(action="token.revoke").count() == 2
