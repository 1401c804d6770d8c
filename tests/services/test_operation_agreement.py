"""The operation form and the controller's queue give the same answer to the same request.

`RestoreToNew` has a form and rules of its own, so it is not among the types here.
"""

from collections import defaultdict
from copy import deepcopy
from functools import cache
from random import Random

import pytest
from django import forms

from chandlery.adapters.kustomize import render_catalog
from chandlery.adapters.package_data import (
    EMBEDDED_CLUSTER,
    PRODUCTION_CLUSTER,
    SHIPPED_CATALOG_DIR,
)
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import (
    ManagedServiceClass,
    ManagedServicePlan,
    ServiceBackup,
    ServiceDataPlane,
    ServiceOperation,
)
from chandlery.contract.kinds.common import Capability, Isolation, OperationType
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import set_path, utc_now
from chandlery.contract.rules.operation_validation import OperationResources
from chandlery.contract.rules.operations import availability_problem
from chandlery.contract.rules.placement import CatalogSnapshot
from chandlery.contract.rules.plans import image_release
from chandlery.contract.rules.queue import evaluate_operation
from chandlery.controller.families.registry import blueprints_for_driver
from chandlery.core.mirror import store
from chandlery.core.mirror.models import MODELS_BY_KIND, Service
from services.commands.operations import check_operation_request
from services.forms.operation import OperationForm
from services.operation_request import OperationRequest
from tests.helpers import catalog, fleet, manifests

pytestmark = pytest.mark.django_db
CLUSTERS = {"local": EMBEDDED_CLUSTER, "kubernetes": PRODUCTION_CLUSTER}
TYPES = [type_ for type_ in OperationType if type_ is not OperationType.RESTORE_TO_NEW]
MIN_DRAWS, MAX_DRAWS = 12, 200
SIZE_UNITS = {"param_cpu": "", "param_memory": "Gi", "param_size": "Gi"}
TEXTS = ["orders", "100", "100000", "8MB", "no good!"]


@cache
def shipped(driver, kind):
    rendered = render_catalog(SHIPPED_CATALOG_DIR, CLUSTERS[driver])
    return [manifest for manifest in rendered if manifest["kind"] == kind]


def build_services(driver, blueprint):
    """Yields a healthy service on each plan, with a plane and a plan that allow all they can."""
    verified = [{"type": "Verified", "status": "True", "reason": "Verified"}]
    classes = {
        manifest["metadata"]["name"]: ManagedServiceClass.parse(
            catalog.stored(manifest, conditions=verified, blueprint=blueprint.to_json())
        )
        for manifest in shipped(driver, "ManagedServiceClass")
        if manifest["spec"]["family"] == blueprint.family
    }
    for plan in map(ManagedServicePlan.parse, shipped(driver, "ManagedServicePlan")):
        if (name := plan.spec.class_ref.name) not in classes:
            continue
        version = plan.spec.engine_version
        plane = ServiceDataPlane.parse(
            catalog.stored(
                shipped(driver, "ServiceDataPlane")[0],
                ready=True,
                isolation=list(Isolation)[-1],
                capabilities=list(Capability),
                bundles=[{"family": blueprint.family, "ready": True, "lines": [version]}],
            )
        )
        within = CatalogSnapshot(classes, {plan.name: plan}, frozenset({"tenant-native"}), [plane])
        service = fleet.service(plan_name=plan.name, within=within, classRef={"name": name})
        pinned, current = service.status.pins.plan, service.status.effective_configuration
        if blueprint.rolling_lines:  # Such a family knows its releases, so start at the oldest.
            current.engine_version = image_release(pinned.allowed_images[0])
        else:
            series = current.engine_version.rpartition(".")[0]
            pinned.allowed_images = [f"engine:{version}", f"engine:{series}.99", "engine:99.1"]
        pinned.operations.allowed = list(OperationType)
        for member in service.status.topology.members[1:2]:
            member.role = "synchronous"
        for offered in blueprint.operations:
            for path in (*(offered.needs or ()), *(offered.needs_for_fewer or ())):
                set_path(current.parameters, path, True)
        yield service, plane


def add_obstacle(random, service, plane, type_):
    """Leaves most services alone, and puts something in the way of the others."""
    status = service.status
    current = status.effective_configuration
    current.hibernated = (type_ is OperationType.RESUME) != (random.random() < 0.1)
    match random.randrange(16):
        case 0:
            service.set_condition(ServiceCondition.FROZEN, True, "Drift", "")
        case 1:
            service.metadata.deletion_timestamp = utc_now()
        case 2:
            status.topology.instances = 0
        case 3:
            status.pins.plan.operations.allowed.remove(type_)
        case 4:
            fleet.degraded(service)
        case 5:
            plane.spec.storage_budgets = {current.storage_class: "1"}
        case 6:
            plane.status.capabilities = []
        case 7:
            service.spec.deletion_protection = True


def random_input(random, form):
    """Returns what a person might send: some fields as they came, and some changed."""
    typed = {field.name: field.value() for field in form if field.value() is not None}
    names = [name for name in form.fields if name.startswith("param_")]
    chosen = random.sample(names, min(len(names), random.randint(1, 2)))
    for name in (name for name in names if name in chosen or form.fields[name].required):
        field = form.fields[name]
        if isinstance(field, forms.BooleanField):
            typed[name] = "true"
        elif isinstance(field.widget, forms.Select | forms.RadioSelect):
            typed[name] = random.choice([*(value for value, _ in field.widget.choices), "other"])
        elif isinstance(field, forms.IntegerField):
            now = int(float(form[name].initial or 1))
            typed[name] = random.choice([now, now + 1, now + 2, now * 2, now + 10**6])
        else:
            typed[name] = random.choice([*TEXTS, form[name].initial or ""])
    return typed | {"request_key": "a" * 32, "reason": "Growth."}


def ask_console(service, plane, blueprint, request):
    row = Service.from_manifest(catalog.to_manifest(service))
    try:
        check_operation_request(
            row, request, {plane.name: plane}, blueprint, [], require_reason=True
        )
    except RefusedError as refused:
        return {problem.reason for problem in refused.problems}
    return set()


def ask_controller(service, plane, blueprint, request, backup):
    manifest = manifests.operation(service.manifest(), request.type, {manifests.APPROVED: "true"})
    manifest["spec"] = request.to_spec(service.name).to_json()
    operation = ServiceOperation.parse(catalog.stored(manifest))
    resources = OperationResources(plane, {}, [ServiceBackup.parse(backup)])
    plan = service.status.pins.plan
    return evaluate_operation(operation, service, plan, blueprint, [], utc_now(), resources)


@pytest.mark.parametrize(
    ("driver", "family"),
    [(driver, family) for driver in CLUSTERS for family in blueprints_for_driver(driver)],
)
def test_form_and_controller_agree(driver, family):
    random = Random(f"{driver}/{family}")  # noqa: S311
    blueprint = blueprints_for_driver(driver)[family]
    healthy = [(*pair, fleet.backup(pair[0])) for pair in build_services(driver, blueprint)]
    store.upsert(MODELS_BY_KIND["ServiceBackup"], [backup for _, _, backup in healthy])
    outcomes = defaultdict(set)
    for type_ in TYPES:
        offers = [offered for offered in blueprint.operations if offered.type is type_]
        for draw in range(MAX_DRAWS if offers else 1):
            if draw >= MIN_DRAWS and len(outcomes[type_]) == 2:
                break
            service, plane, backup = deepcopy(random.choice(healthy))
            add_obstacle(random, service, plane, type_)
            request, field_errors = OperationRequest(type_, {}, service.uid, "key", "Growth."), {}
            if offers:
                offered = random.choice(offers)
                typed = random_input(random, OperationForm(service, offered, None))
                form = OperationForm(service, offered, typed)
                field_errors, request = form.errors, form.build_request_for(service.uid)
                # What a field refuses goes to the controller as kubectl would send it.
                for name in field_errors:
                    value = (
                        f"{typed[name]}{SIZE_UNITS[name]}" if name in SIZE_UNITS else typed[name]
                    )
                    request.parameters[name.removeprefix("param_")] = value
            reasons = ask_console(service, plane, blueprint, request)
            state = ask_controller(service, plane, blueprint, request, backup)
            accepted = not (field_errors or reasons)
            case = (service.spec.plan_ref.name, request, field_errors, reasons, state)
            assert accepted == (state.phase == "Accepted"), case
            # Of several faults, the form names first the one that no parameters could fix.
            if reasons and not availability_problem(type_, service):
                assert state.reason in reasons, case
            outcomes[type_].add(accepted)

    offered_types = {offered.type for offered in blueprint.operations}
    assert outcomes == {type_: {False, type_ in offered_types} for type_ in TYPES}
