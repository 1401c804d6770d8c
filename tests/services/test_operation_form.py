import pytest

from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from services.forms.operation import BulkOperationForm, OperationForm
from tests.helpers import catalog, fleet

pytestmark = pytest.mark.django_db
_VALUES = {
    "Scale": {"param_instances": "4"},
    "Resize": {"param_cpu": "2"},
    "ExpandStorage": {"param_size": "30"},
    "UpdateParameters": {"param_parameters_work_mem": "8MB"},
    "MinorUpgrade": {"param_imageName": "postgresql:17.10"},
    "MajorUpgrade": {"param_imageName": "postgresql:18.6"},
}


def requested_parameters(type_, service, **typed):
    fields = {f"param_{key}": value for key, value in typed.items()}
    data = {"service_uid": service.uid, "request_key": "a" * 32, **fields}
    form = OperationForm(service, BLUEPRINT.operation(type_), data)
    assert form.is_valid(), form.errors
    return form.build_request().parameters


def test_sizes_are_typed_in_vcpu_and_gib_and_an_untouched_one_stays_exact():
    service = fleet.service(compute={"memory": "3G"})
    untouched = OperationForm(service, BLUEPRINT.operation("Resize"), None)["param_memory"].initial
    assert requested_parameters("Resize", service, cpu=" 1.5 ", memory=untouched) == {
        "cpu": "1500m"
    }
    assert requested_parameters("Resize", service, memory=untouched) == {"memory": "3G"}
    assert requested_parameters("ExpandStorage", service, size="40") == {"size": "40Gi"}


def test_only_the_settings_that_were_changed_or_cleared_are_asked_for():
    service = fleet.service()
    service.status.effective_configuration.settings = {"work_mem": "8MB", "timezone": "UTC"}
    typed = {"parameters_timezone": "UTC", "parameters_statement_timeout": " 30s "}
    assert requested_parameters("UpdateParameters", service, **typed) == {
        "parameters": {"statement_timeout": "30s"},
        "resetParameters": ["work_mem"],
    }


def test_for_several_services_an_empty_setting_resets_nothing():
    data = {"request_key": "a" * 32, "reason": "Slow.", "param_parameters_work_mem": "8MB"}
    form = BulkOperationForm(BLUEPRINT.operation("UpdateParameters"), data)
    assert form.is_valid()
    assert form.build_request_for("uid").parameters == {"parameters": {"work_mem": "8MB"}}


def test_a_refused_setting_is_shown_at_its_own_field(pages):
    service = fleet.service()
    pages.put(catalog.to_manifest(service))
    data = {
        "service_uid": service.uid,
        "request_key": "a" * 32,
        "reason": "Slow.",
        "param_parameters_work_mem": "8 megs",
    }
    response = pages.client("tenant").post(
        "/p/acme-shop/services/orders/operations/new/UpdateParameters/", data
    )
    assert "such as 64MB" in response.context["form"].errors["param_parameters_work_mem"][0]


@pytest.mark.parametrize(
    "offered",
    [operation for operation in BLUEPRINT.operations if "Restore" not in operation.type],
    ids=lambda operation: operation.type,
)
def test_every_operation_has_its_form_and_preview_for_one_service_and_for_several(pages, offered):
    service = fleet.service(engineVersion="17.9")
    service.status.effective_configuration.hibernated = offered.type == "Resume"
    pages.put(catalog.to_manifest(service))
    client = pages.client("provider")
    one = f"/p/acme-shop/services/orders/operations/new/{offered.type}/"
    assert offered.impact.interruption in client.get(one).text
    data = {"preview": "", **_VALUES.get(offered.type, {})}
    assert (
        offered.impact.interruption
        in client.post(f"/fleet/operate/?type={offered.type}", data).text
    )
