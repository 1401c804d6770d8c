"""Regression tests for regular expressions that took quadratic time on long input (ReDoS)."""

import pytest
from django.forms import ValidationError

from chandlery.contract.errors import RefusedError
from chandlery.contract.redaction import redact
from chandlery.contract.rules.plans import image_release
from console.brokers.specs import _API_PATH_PATTERN
from console.registries.forms.fields import MappingsField
from console.registries.manifests import parse_template_yaml

LONG = 2**18 - 100


def test_hyphens_in_a_template():
    with pytest.raises(RefusedError, match="Line 1"):
        parse_template_yaml("@\n" + "-" * LONG, "shop", "crm")


def test_spaces_in_a_mapping():
    with pytest.raises(ValidationError, match="at most 64"):
        MappingsField().clean(f"plan{' ' * LONG}id")


def test_slashes_in_a_brokers_url():
    path = "/" * LONG + "osb"
    assert _API_PATH_PATTERN.sub("", f"{path}//v2/catalog/", count=1) == path


def test_schemes_in_a_parameter():
    text = "://:" * (LONG // 4)
    assert redact(f"{text} a://b:c@d") == f"{text} a://b:(redacted)@d"


def test_numbers_in_an_images_tag():
    assert image_release(f"mirror:{'1.' * (LONG // 2)}/postgresql:17.10") == "17.10"
