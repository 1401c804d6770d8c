import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds.secret_transform import SecretTransform
from chandlery.contract.rules.transforms import build_secret_data

NESTED = {
    "password": "hunter2",
    "port": 5432,
    "ca.crt": "PEM",
    "nodes": [{"role": "replica", "host": "b"}, {"role": "primary", "host": "a", "tls": True}],
}
SOURCES = {"extra": {"region": b"eu", "port": b"6432", "keystore": b"\xfe\xed"}}


def data(*steps, credentials=NESTED):
    transforms = [SecretTransform.model_validate(step) for step in steps]
    return build_secret_data(credentials, transforms, "acme-shop", SOURCES)


def add(key="added", **how):
    return {"addKey": {"key": key, **how}}


def rename(old, new):
    return {"renameKey": {"from": old, "to": new}}


def keys_from(name, **more):
    return {"addKeysFrom": {"secretRef": {"name": name, **more}}}


def test_text_stays_as_it_is_and_all_else_is_written_as_json():
    written = data(credentials=NESTED | {"none": None, "quoted": '"é"'})
    assert json.loads(written.pop("nodes")) == NESTED["nodes"]
    assert written == {
        "password": b"hunter2",
        "port": b"5432",
        "ca.crt": b"PEM",
        "none": b"null",
        "quoted": '"é"'.encode(),
    }


def test_each_step_sees_what_those_before_it_left():
    assert data(
        keys_from("extra"),
        rename("password", "PGPASSWORD"),
        add("dsn", jsonPathExpression="{.PGPASSWORD}@{.nodes[1].host}.{.region}:{.port}"),
        *({"removeKey": {"key": key}} for key in ("nodes", "ca.crt", "region", "never-there")),
    ) == {
        "PGPASSWORD": b"hunter2",
        "dsn": b"hunter2@a.eu:6432",
        "port": b"6432",
        "keystore": b"\xfe\xed",
    }
    assert "password" in NESTED


@pytest.mark.parametrize(
    ("how", "value"),
    [
        ({"jsonPathExpression": "{.port}", "stringValue": "text", "value": "AP8="}, b"5432"),
        ({"stringValue": "{.port}", "value": "AP8="}, b"{.port}"),
        ({"stringValue": "", "value": "AP8="}, b""),
        ({"value": "AP8="}, b"\x00\xff"),
        ({"jsonPathExpression": "{['ca.crt']}"}, b"PEM"),
        ({"jsonPathExpression": "{$.nodes[-1].tls}"}, b"true"),
        ({"jsonPathExpression": '{.nodes[?(@.role=="primary")].host}'}, b"a"),
        ({"jsonPathExpression": "{.nodes[0]}"}, b'{"host":"b","role":"replica"}'),
    ],
)
def test_add_key_takes_a_json_path_then_a_string_then_base64(how, value):
    assert data(add(**how))["added"] == value


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (rename("absent", "x"), "no key absent"),
        (keys_from("absent"), "no Secret absent"),
        (keys_from("extra", namespace="globex-web"), "must be in this project"),
        (add(value="not base64"), "not base64"),
        (add(jsonPathExpression=".port"), "in braces"),
        (add(jsonPathExpression="{.port}}"), "in braces"),
        (add(jsonPathExpression="{.nodes[}"), "not a JSONPath"),
        (add(jsonPathExpression="{.absent}"), "leads to none"),
        (add(jsonPathExpression="{.nodes[?(@.role!='x')]}"), "leads to 2"),
        (add(jsonPathExpression="{..host}"), "only names"),
        (add(jsonPathExpression="{.nodes[0,0]}"), "only names"),
        (add(jsonPathExpression="{.nodes[?$..*]}"), "only names"),
        (add(jsonPathExpression="{.nodes[?match(@.host,'(a*)*b')==true]}"), "not a JSONPath"),
    ],
)
def test_a_step_that_cannot_apply_is_named(step, cause):
    with pytest.raises(RefusedError, match=cause) as refused:
        data(add("first", stringValue="fine"), step)
    assert refused.value.reason == "TransformFailed"
    assert str(refused.value).startswith(f"spec.secretTransforms[1].{next(iter(step))}: ")
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize("key", ["read url", "a/b", "..data", ".", "é", "line\n"])
def test_a_key_that_no_secret_can_have_must_be_renamed_or_removed(key):
    with pytest.raises(RefusedError, match="Rename or remove it") as refused:
        data(credentials={key: "x"})
    assert refused.value.reason == "SecretInvalid"
    assert data(rename(key, "url"), credentials={key: "x"}) == {"url": b"x"}
    assert data({"removeKey": {"key": key}}, credentials={key: "x"}) == {}


def test_a_secret_cannot_outgrow_its_limit():
    with pytest.raises(RefusedError, match=r"secretTransforms\[2\].*1 MiB"):
        data(*[add("a", jsonPathExpression="{.a}" * 110)] * 4, credentials={"a": "x"})
    with pytest.raises(RefusedError, match="1 MiB"):
        data(credentials={"a": "x" * 2**19, "b": "x" * (2**19 + 1)})


@given(st.text("$@.[]()?*'\"\\=!&|,:-019eu nodes", min_size=1, max_size=20))
def test_any_path_gives_a_value_or_a_refusal(path):
    with suppress(RefusedError):
        assert data(add(jsonPathExpression=f"{{{path}}}"))["added"]
