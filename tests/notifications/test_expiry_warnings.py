"""Users are notified once of expiring tokens and kubeconfigs, and of paused webhooks."""

from datetime import timedelta

import pytest
from django.utils import timezone

from chandlery.core.accounts.commands.guard import command_line_origin
from chandlery.core.accounts.commands.tokens import TokenOptions, create_personal_token
from chandlery.core.accounts.models import Membership, Project, Token, User
from chandlery.core.audit.models import AuditEvent
from chandlery.core.audit.record import audit_action
from console.notifications import credential_expiry
from console.notifications.queries import list_notices
from tests.notifications.sample_events import run_worker, webhook


@pytest.fixture
def notified(pages, mailoutbox):
    """Returns a function that runs the worker twice, and lists who got one notice and one mail."""

    def after(days=0):
        for _ in range(2):
            credential_expiry.record_warnings(timezone.now() + timedelta(days=days))
            run_worker()
        recipients = sorted(who for who, user in pages.users.items() for _ in list_notices(user))
        assert sorted(message.to[0].partition("@")[0] for message in mailoutbox) == recipients
        return recipients

    return after


def test_a_personal_token_s_holder_is_told_a_week_before(pages, notified, mailoutbox):
    create_personal_token(
        command_line_origin(), pages.users["viewer"], TokenOptions("Laptop", days=90)
    )
    assert notified(82) == []
    assert notified(84) == notified(89) == ["viewer"]
    assert "Your token Laptop (chy_" in mailoutbox[0].body
    client, notice = pages.client("viewer"), list_notices(pages.users["viewer"]).get()
    assert client.get(f"/notifications/{notice.id}/").url == "/account/tokens/"


def test_a_project_token_s_admins_are_told(notified):
    Token.objects.create(
        name="CI",
        scopes=["read"],
        user=User.objects.create(email="ci@token.invalid", is_token=True, is_active=False),
        project=Project.objects.get(namespace="acme-shop"),
        expires_at=timezone.now() + timedelta(days=4),
    )
    assert notified(2) == []
    assert notified(3.5) == ["tenant"]


def test_a_kubeconfig_s_holder_is_told_unless_it_was_revoked(notified):
    def record(action, who, **detail):
        AuditEvent.objects.create(
            action=f"user.{action}", name=f"{who}@demo.example", detail=detail
        )

    for who in ("support", "support", "developer"):
        record("issue-kubeconfig", who)
    record("revoke-kubeconfigs", "developer")
    expires_at = timezone.now() + timedelta(days=2)
    record("issue-kubeconfig", "manager", expiresAt=expires_at.isoformat())
    assert notified(1.9) == ["manager"]
    assert notified(360) == ["manager", "support"]


def test_a_project_s_managers_are_told_that_a_webhook_s_owner_left(pages, notified, mailoutbox):
    hook = webhook("https://hooks.demo.example/", owner=pages.users["developer"])
    with audit_action(
        command_line_origin(), "member.remove", "acme-shop", "developer@demo.example"
    ):
        Membership.objects.filter(user=pages.users["developer"]).delete()
    assert notified() == ["tenant"]
    assert "developer@demo.example chose this webhook's URL" in mailoutbox[0].body
    assert f"/webhooks/{hook.uid}/" in mailoutbox[0].body


def test_providers_are_told_of_their_own_webhooks(pages, notified):
    webhook("https://hooks.demo.example/", "", owner=pages.users["provider2"])
    with audit_action(command_line_origin(), "user.deactivate", name="provider2@demo.example"):
        User.objects.filter(email="provider2@demo.example").update(is_active=False)
    assert notified() == ["provider"]


def test_nobody_is_told_of_a_pause_by_hand(pages, notified):
    hook = webhook("https://hooks.demo.example/", owner=pages.users["developer"])
    pages.client("developer").post(f"/p/acme-shop/webhooks/{hook.uid}/pause/")
    hook.refresh_from_db()
    assert (hook.paused, notified()) == (True, [])
