"""What Forgejo's workload renders, with no API server."""

from configparser import ConfigParser
from dataclasses import replace

import pytest

from chandlery.adapters import pki
from chandlery.adapters.kube.builtin import secret_values
from chandlery.contract.kinds.data_plane import KubernetesSettings
from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.contract.rules.parameters import schema_problems
from chandlery.controller.families.forgejo.settings import SCHEMA, SETTINGS
from chandlery.controller.families.registry import FAMILIES
from chandlery.controller.planes.interface import Engine, EngineId
from chandlery.controller.planes.kubernetes.instance_spec import (
    BucketFolder,
    InstanceLogin,
    InstanceSpec,
)
from tests.helpers import catalog


def build_instance(word="first", blocked=False, **changes):
    configuration = EffectiveConfiguration(
        engine_version="13.0.4",
        instances=1,
        cpu="1",
        memory="1Gi",
        storage="1Gi",
        parameters={},
        deletion_policy="Delete",
    ).model_copy(update=changes)
    plan = catalog.plan("valkey-development").spec
    return InstanceSpec(
        engine=Engine(EngineId("shop", "git", "1"), configuration, plan, {}, provisioned=True),
        name="git",
        data_id="",
        release=configuration.engine_version,
        is_serving=True,
        is_drill=False,
        origin=None,
        store=BucketFolder(
            endpoint="https://s3.example.com", bucket="b", region="r", root="g", secret="s"
        ),
        logins=[InstanceLogin("admin", "administrator", word, None)],
        dropped_usernames=[],
        tenants_blocked=blocked,
        retained=False,
        superuser_password=None,
        plane_settings=KubernetesSettings(),
        tls=pki.KeyPair("certificate", "key"),
    )


def rendered(instance, kind):
    [manifest] = [
        item
        for item in FAMILIES["forgejo"].workload.build_manifests(instance)
        if item["kind"] == kind
    ]
    return manifest


def app_ini(instance):
    parser = ConfigParser()
    parser.read_string("[top]\n" + secret_values(rendered(instance, "Secret"))["app.ini"])
    return parser


def test_by_default_it_is_private_and_its_administrator_cannot_reach_the_pod():
    ini = app_ini(build_instance())
    assert (ini["server"]["PROTOCOL"], ini["server"]["DISABLE_SSH"]) == ("https", "true")
    assert ini["service"]["DISABLE_REGISTRATION"] == ini["service"]["REQUIRE_SIGNIN_VIEW"] == "true"
    assert ini["security"]["DISABLE_GIT_HOOKS"] == ini["security"]["INSTALL_LOCK"] == "true"
    assert ini["security"]["IMPORT_LOCAL_PATHS"] == "false"


def test_a_setting_lands_in_its_section():
    ini = app_ini(build_instance(settings={"APP_NAME": "Rope works", "DEFAULT_BRANCH": "trunk"}))
    assert (ini["top"]["APP_NAME"], ini["repository"]["DEFAULT_BRANCH"]) == ("Rope works", "trunk")


@pytest.mark.parametrize("tail", ["\n", "\n[security]", "\r", "\\", "%(WORK_PATH)s", "`", ";", '"'])
def test_no_setting_takes_what_ini_would_interpret(tail):
    for key, setting in SETTINGS.items():
        assert not list(schema_problems(SCHEMA, {key: setting.default}, "Invalid"))
        assert list(schema_problems(SCHEMA, {key: setting.default + tail}, "Invalid"))


def test_no_other_key_can_be_set():
    [problem] = schema_problems(SCHEMA, {"DISABLE_GIT_HOOKS": "false"}, "Invalid")
    assert "Unknown: DISABLE_GIT_HOOKS" in problem.message


def test_it_restarts_for_what_it_reads_at_its_start_and_not_for_storage():
    def template(instance):
        return rendered(instance, "StatefulSet")["spec"]["template"]

    first = template(build_instance())
    assert template(build_instance(storage="2Gi")) == first
    assert template(build_instance(word="second")) != first
    assert template(build_instance(settings={"APP_NAME": "Other"})) != first
    assert template(replace(build_instance(), tls=pki.KeyPair("renewed", "key"))) != first


@pytest.mark.parametrize(
    ("instance", "pods"),
    [
        (build_instance(), 1),
        (build_instance(blocked=True), 0),
        (build_instance(hibernated=True), 0),
    ],
)
def test_a_backup_asks_for_the_servers_node_only_while_there_is_a_server(instance, pods):
    [job] = FAMILIES["forgejo"].workload.build_backup_manifests(instance, "nightly")
    assert rendered(instance, "StatefulSet")["spec"]["replicas"] == pods
    assert ("affinity" in job["spec"]["template"]["spec"]) == bool(pods)
