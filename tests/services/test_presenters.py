"""What the presenters make of unusual input."""

from dataclasses import replace

from chandlery.contract.telemetry import MetricChart, Metrics
from chandlery.core.mirror.models import Operation, Service
from services.api.service_inputs import ServiceEdit
from services.charts import build_chart_panels
from services.operation_info import describe_operations
from services.queries import get_service_blueprint
from tests.helpers import catalog, fleet


def test_a_member_without_readings_leaves_the_others_on_the_chart(pages):
    pages.put(catalog.to_manifest(fleet.service()))
    metric = get_service_blueprint(Service.objects.get()).metrics[0]
    chart = MetricChart(series={"orders-1": [None, 2.0], "orders-2": [None, None]})
    [panel] = build_chart_panels([metric], Metrics(times=[0, 60], charts={metric.key: chart}))
    assert [line.peak == "\N{EN DASH}" for line in panel.lines] == [False, True]


def test_a_blueprints_step_may_be_named_like_a_fixed_one(pages):
    service = fleet.service()
    pages.put(catalog.to_manifest(service), fleet.request(service))
    [info] = describe_operations(Operation.objects.all())
    blueprint = info.operation_blueprint.model_copy(update={"steps": ["Requested", "Done"]})
    steps = replace(info, operation_blueprint=blueprint).steps
    assert [(step.label, step.state) for step in steps] == [
        ("Requested", "done"),
        ("Approval", "current"),
        ("Requested", "todo"),
        ("Done", "todo"),
        ("Done", "todo"),
    ]


def test_an_edit_that_names_a_managed_services_own_plan_keeps_it():
    row = Service.from_manifest(catalog.to_manifest(fleet.service()))
    edited = ServiceEdit(plan="postgresql-production").apply_to(row)
    assert edited["spec"]["planRef"] == row.manifest["spec"]["planRef"]
