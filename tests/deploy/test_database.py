"""What the console counts on in its database. `CHANDLERY_TEST_DATABASE` chooses which."""

import pytest
from django.db import transaction

from chandlery.core.accounts.models import Organization
from chandlery.core.audit.models import AuditEvent
from chandlery.core.db.locks import named_lock
from tests.helpers.together import together


def count_up(guard):
    def add():
        for _ in range(10):
            with guard():
                limit = Organization.objects.get().service_limit
                Organization.objects.update(service_limit=limit + 1)

    Organization.objects.create(slug="acme", name="Acme")
    together(add, add, add)
    return Organization.objects.get().service_limit


@pytest.mark.parametrize("guard", [transaction.atomic, named_lock])
def test_nobody_comes_between_a_read_and_its_write(transactional_db, guard):
    assert count_up(guard) == 30


def test_whoever_follows_the_record_by_id_misses_no_row(transactional_db):
    seen, finished = [], []

    def write():
        try:
            for _ in range(40):
                with transaction.atomic():
                    AuditEvent.objects.create(action="in a transaction")
                    AuditEvent.objects.count()
                AuditEvent.objects.create(action="alone")
        finally:
            finished.append(True)

    def follow():
        over = False
        while not over:
            over = len(finished) == 2
            newer = AuditEvent.objects.filter(id__gt=max(seen, default=0))
            seen.extend(newer.values_list("id", flat=True))

    together(write, write, follow)
    assert len(seen) == 160


def test_any_text_is_stored_and_can_be_searched_for(db):
    detail = {"note": "a\0b", "written out": "\\u0000"}
    AuditEvent.objects.create(name="a\0b", action="x" * 500, detail=detail)
    stored = AuditEvent.objects.get(name="a\0b")
    assert stored.detail["note"] in ("a\0b", "a\N{REPLACEMENT CHARACTER}b")
    assert (stored.detail["written out"], stored.action) == ("\\u0000", "x" * 500)


def test_keys_stay_in_the_order_of_the_api_server(db):
    AuditEvent.objects.create(detail={"apiVersion": 1, "kind": 2, "metadata": 3})
    assert list(AuditEvent.objects.get().detail) == ["apiVersion", "kind", "metadata"]
