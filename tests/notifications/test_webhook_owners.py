"""A webhook stops when the person who chose its URL may no longer receive its events."""

import pytest
from django.urls import reverse

from chandlery.core.accounts.commands.guard import command_line_origin
from chandlery.core.accounts.models import Membership, User
from chandlery.core.audit.record import audit_action
from chandlery.core.ui.forms import new_request_key
from console.notifications.models import Webhook
from tests.notifications.sample_events import run_worker, webhook

LIST = reverse("notifications:project-webhooks", args=["acme-shop"])


@pytest.mark.parametrize(
    ("who", "namespace", "lose"),
    [
        ("developer", "acme-shop", lambda user: user.memberships.all().delete()),
        ("developer", "acme-shop", lambda user: user.memberships.update(role="user")),
        ("developer", "acme-shop", lambda _: User.objects.update(is_active=False)),
        ("provider2", "", lambda user: User.objects.filter(pk=user.pk).update(staff_role="")),
    ],
    ids=["removed", "demoted", "deactivated", "left-the-staff"],
)
def test_no_event_follows_someone_who_has_lost_the_right(
    pages, orders, receiver, who, namespace, lose
):
    webhook(receiver.url, namespace, topics=["decided"], owner=pages.users[who])
    orders.decide(orders.ask())
    run_worker()
    lose(pages.users[who])
    orders.decide(orders.ask())
    run_worker()
    assert (len(receiver.calls), Webhook.objects.get().paused) == (1, True)


def test_the_page_says_why_it_is_paused_and_whoever_resumes_it_takes_it_over(
    pages, orders, receiver
):
    form = {"name": "Pager", "url": receiver.url, "format": "standard", "topics": ["decided"]}
    form["request_key"] = new_request_key()
    page = pages.client("developer").post(f"{LIST}new/", form).url
    with audit_action(
        command_line_origin(), "member.remove", "acme-shop", "developer@demo.example"
    ):
        Membership.objects.filter(user=pages.users["developer"]).delete()
    run_worker()
    client = pages.client("tenant")
    assert "developer@demo.example chose this webhook" in client.get(page).text
    client.post(f"{page}pause/", {"resume": ""})
    orders.decide(orders.ask())
    run_worker()
    assert (len(receiver.calls), Webhook.objects.get().owner) == (1, pages.users["tenant"])
