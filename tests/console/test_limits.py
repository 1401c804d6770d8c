"""Limits that the manual states for pages. Others are tested with their feature."""

from urllib.parse import urlencode

import pytest
import urllib3
from django.forms import ValidationError

from chandlery.cli.catalog.source_map import SourceMap
from chandlery.contract.errors import RefusedError
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.tokens import TokenOptions, create_personal_token
from chandlery.core.accounts.forms.organizations import OrganizationForm, ProjectForm
from chandlery.core.accounts.models import Organization, Token
from chandlery.core.mirror.models import Service
from console.registries.forms.fields import MappingsField
from console.support.commands import add_note
from console.support.forms import AuditFilterForm, StaffNoteForm
from console.support.models import StaffNote
from tests.helpers import catalog, fleet
from tests.registry import mirrored

FORM = "application/x-www-form-urlencoded"


def test_a_person_has_at_most_50_tokens(pages):
    user = pages.users["tenant"]
    for number in range(50):
        create_personal_token(Actor(user), user, TokenOptions(f"token {number}"))
    with pytest.raises(RefusedError, match="The limit is 50 tokens"):
        create_personal_token(Actor(user), user, TokenOptions("one more"))
    assert Token.objects.count() == 50


def test_a_service_has_at_most_200_notes_of_1000_characters(pages):
    pages.put(catalog.to_manifest(fleet.service()))
    service, author = Service.objects.get(), pages.users["support"]
    StaffNote.objects.bulk_create(
        StaffNote(service_uid=service.uid, author=author, text="Seen.", request_key=str(number))
        for number in range(199)
    )
    for _ in range(2):  # The same form, sent twice.
        add_note(Actor(author), service, "The last.", "a")
    with pytest.raises(RefusedError, match="at most 200 notes"):
        add_note(Actor(author), service, "One more.", "b")
    assert StaffNote.objects.count() == 200
    assert ["text" in StaffNoteForm({"text": "x" * n}).errors for n in (1000, 1001)] == [
        False,
        True,
    ]


def test_ids_fit_a_namespace():
    assert [
        "slug" in OrganizationForm({"name": "A", "slug": "a" * n}).errors for n in (30, 31)
    ] == [False, True]
    acme = Organization(slug="acme")
    assert [
        "slug" in ProjectForm(acme, {"name": "A", "slug": "a" * (n - len("acme-"))}).errors
        for n in (63, 64)
    ] == [False, True]


def test_searches_take_500_characters_and_12_words(pages):
    pages.put(catalog.to_manifest(fleet.service("orders")))
    client = pages.client("support")
    within, past = (client.get("/search/", {"q": "orders ".ljust(n, "x")}) for n in (500, 501))
    assert (within.status_code, past.status_code) == (302, 200)
    assert "at most 500 characters" in past.text
    assert [bool(AuditFilterForm({"q": "a " * n}).errors) for n in (12, 13)] == [False, True]


def test_at_most_25_requests_are_decided_at_once(pages):
    client = pages.client("provider")
    within, past = (
        client.get("/approvals/several/", {"uid": list(range(n))}, follow=True) for n in (25, 26)
    )
    assert ["between 1 and 25" in page.text for page in (within, past)] == [False, True]


def test_at_most_100_services_are_moved_at_once(pages):
    client, url = pages.client("provider"), "/plans/postgresql-production/adopt/"
    within, past = (client.post(url, {"service": list(range(n))}, follow=True) for n in (100, 101))
    assert ["at most 100 services" in page.text for page in (within, past)] == [False, True]


def test_a_registry_has_at_most_50_extra_mappings():
    lines = [f"column{number}" for number in range(51)]
    assert len(MappingsField().clean("\n".join(lines[:50]))) == 50
    with pytest.raises(ValidationError, match="at most 50"):
        MappingsField().clean("\n".join(lines))


def test_a_form_has_room_for_the_largest_template_however_it_is_encoded(pages):
    pages.put(mirrored.registry("crm"))
    client = pages.client("tenant")

    def send(length):
        body = urlencode({"manifest": "#" * length, "request_key": "a" * 32})
        return client.post("/p/acme-shop/registries/crm/new-template/", body, FORM)

    assert "exactly one manifest" in send(256 * 1024).text
    assert "at most 262144 characters" in send(256 * 1024 + 1).text
    assert send(2**20 // 3).status_code == 400


def test_a_catalog_file_past_1_mib_is_not_parsed(tmp_path):
    (folder := tmp_path / "clusters" / "own").mkdir(parents=True)
    (folder / "kustomization.yaml").write_text("@" * (2**20 + 1))
    [fault] = SourceMap(tmp_path, "own").findings
    assert fault.message == "A catalog file may hold up to 1 MiB."


def test_a_url_has_at_most_4_kib(stack):
    within, past = (urllib3.request("GET", f"{stack.url}/api/v1/{'a' * n}") for n in (4000, 4096))
    assert (within.status, past.status) == (404, 414)
