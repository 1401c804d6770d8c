"""The notification inbox, users' preferences and the mail log."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from console.notifications.models import Notice, NotificationEvent
from console.notifications.queries import unread_count
from tests.helpers.stack import CHECKOUT
from tests.notifications.sample_events import run_worker, webhook

INBOX, CHOICES = reverse("notifications:list"), reverse("notifications:choices")


def test_following_a_notice_reads_it_and_opens_the_page_for_one_s_role(orders):
    request = orders.ask(why="<script>alert(1)</script>")
    orders.comment(request, "developer", "Soon, please.")
    run_worker()
    where = ["acme-shop", request["metadata"]["name"]]
    assert "&lt;script&gt;alert(1)" in orders.pages.client("provider").get(INBOX).text
    for who, route in [("provider", "approvals:review"), ("tenant", "services:operation")]:
        client, person = orders.pages.client(who), orders.pages.users[who]
        before = unread_count(person)
        link = re.search(r'href="(/notifications/\d+/)"', client.get(INBOX).text)[1]
        assert client.get(link).url == reverse(route, args=where)
        assert unread_count(person) == before - 1
        assert link not in client.get(INBOX, {"show": "unread"}).text


def test_every_documented_type_has_an_icon_and_an_unknown_type_has_a_fallback(orders):
    table = (CHECKOUT / "docs/reference/webhooks.md").read_text().partition("| `type` |")[2]
    types = re.findall(r"`([a-z]+\.[a-z-]+)`", table.partition("\n\n")[0])
    assert {"operation.waiting", "registry.sync-failing"} < set(types)
    orders.ask()
    run_worker()
    client, icons = orders.pages.client("provider"), {}
    for type_ in (*types, "another.kind"):
        NotificationEvent.objects.update(type=type_)
        [(_, icons[type_])] = client.get(INBOX).context["rows"]
    assert icons.pop("another.kind") not in icons.values()


def test_marking_all_as_read_spares_what_came_since_and_what_is_others(orders):
    client, users = orders.pages.client("provider"), orders.pages.users
    orders.ask()
    run_worker()
    newest = client.get(INBOX).context["newest"]
    orders.set_phase("Failed")
    run_worker()
    client.post(reverse("notifications:read-all"), {"newest": newest})
    assert (
        Notice.objects.get(recipient=users["provider"], read=False).notification.topic == "degraded"
    )
    assert unread_count(users["provider2"]) == 2


def test_the_open_inbox_shows_new_notices(orders):
    client = orders.pages.client("provider")
    poll = {"HX-Request": "true", "X-Live-Version": client.get(INBOX).context["poll"].version}
    orders.ask()
    run_worker()
    assert "Approval needed" in client.get(INBOX, headers=poll).text


def test_choices_decide_what_is_listed_and_mailed_until_the_defaults_return(orders, mailoutbox):
    client, viewer = orders.pages.client("viewer"), orders.pages.users["viewer"]

    def notified_of(phase):
        mailoutbox.clear()
        orders.set_phase(phase)
        run_worker()
        return unread_count(viewer), [viewer.email] in [message.to for message in mailoutbox]

    client.post(CHOICES, {"mail": ["degraded"]})
    assert notified_of("Failed") == (0, True)
    client.post(CHOICES, {"mail": ["degraded"], "restore": ""})
    assert notified_of("Frozen") == (1, False)


def test_nobody_can_choose_what_does_not_concern_them(pages):
    preferences = {"mail": ["waiting"]}
    assert pages.client("tenant").post(CHOICES, preferences).status_code == 422
    assert pages.client("support").post(CHOICES, preferences).status_code == 302


def test_the_mail_log_finds_a_person_s_mail(orders):
    orders.set_phase("Failed")
    run_worker()
    page = orders.pages.client("support").get(reverse("notifications:mail"), {"q": "Developer@"})
    assert re.findall(r"To (\S+)@", page.text) == ["developer"]


@pytest.mark.parametrize("path", ["", "mail/", "webhooks/", "webhooks/desk/"])
def test_a_list_costs_the_same_however_long(orders, receiver, path):
    client = orders.pages.client("provider")
    webhook(receiver.url, "", uid="desk")

    def queries_after(more):
        for _ in range(more):
            orders.ask()
        run_worker()
        with CaptureQueriesContext(connection) as queries:
            assert client.get(INBOX + path).status_code == 200
        return len(queries)

    few = queries_after(2)
    for _ in range(5):
        webhook(receiver.url, "", paused=True)
    assert queries_after(10) == few


def test_the_bell_costs_one_query(pages, django_assert_num_queries):
    with django_assert_num_queries(1):
        unread_count(pages.users["tenant"])
