"""Each of these took minutes while a pattern read the run again from each of its characters."""

import pytest
from django.forms import ValidationError

from chandlery.contract.errors import Refused
from chandlery.contract.redaction import redacted
from chandlery.contract.rules.plans import release_of
from console.brokers.settings import _API_PATH
from console.registries.forms.fields import MappingsField
from console.registries.manifests import template_from

LONG = 2**18 - 100


def test_hyphens_in_a_template():
    with pytest.raises(Refused, match="Line 1"):
        template_from("@\n" + "-" * LONG, "shop", "crm")


def test_spaces_in_a_mapping():
    with pytest.raises(ValidationError, match="at most 64"):
        MappingsField().clean(f"plan{' ' * LONG}id")


def test_slashes_in_a_brokers_url():
    path = "/" * LONG + "osb"
    assert _API_PATH.sub("", f"{path}//v2/catalog/", count=1) == path


def test_schemes_in_a_parameter():
    text = "://:" * (LONG // 4)
    assert redacted(f"{text} a://b:c@d") == f"{text} a://b:(redacted)@d"


def test_numbers_in_an_images_tag():
    assert release_of(f"mirror:{'1.' * (LONG // 2)}/postgresql:17.10") == "17.10"
