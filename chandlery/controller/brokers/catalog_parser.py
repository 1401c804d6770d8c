"""Parses a broker's response to `GET /v2/catalog` into class and plan specs."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.kinds.broker import Broker
from chandlery.contract.kinds.broker_catalog import (
    BrokerClassSpec,
    BrokerPlanSchemas,
    BrokerPlanSpec,
)
from chandlery.contract.meta import Json, NameRef, get_path
from chandlery.contract.names import derived_name
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.restrictions import CLASS_KEYS, PLAN_KEYS, passes_restrictions
from chandlery.contract.rules.brokers.schemas import sanitize_schema
from chandlery.contract.rules.brokers.untrusted_input import parse_http_url, parse_json_object
from chandlery.contract.text import sanitize_text
from chandlery.controller.call_results import ParsedBrokerCatalog

MAX_PLANS = 500
_MAX_LIST_ITEMS, _MAX_TOTAL_SCHEMA_MIB = 10, 8
_Name = Annotated[str, Field(min_length=1, max_length=253, pattern=r"^[^\p{C}]+$")]


class _Entry(BaseModel):
    model_config = ConfigDict(defer_build=True)

    id: _Name
    name: _Name
    description: str
    metadata: Json | None = None
    plan_updateable: bool | None = None

    def get_metadata(self, key: str) -> Any:
        return (self.metadata or {}).get(key)

    def spec_fields(self, broker: Broker) -> Json:
        return {
            "broker_ref": NameRef(name=broker.name),
            "external_id": self.id,
            "external_name": self.name,
            "display_name": sanitize_text(self.get_metadata("displayName"), 80)
            or sanitize_text(self.name, 80),
            "description": sanitize_text(self.description, 300),
        }


class _Maintenance(BaseModel):
    version: str = Field(min_length=1, max_length=128, pattern=r"^[!-~]+$")


class _Plan(_Entry):
    free: bool | None = None
    bindable: bool | None = None
    maximum_polling_duration: int | None = Field(None, ge=0, lt=2**31)
    maintenance_info: _Maintenance | None = None
    schemas: Json | None = None

    def schema_at(self, path: str) -> str | None:
        schema = get_path(self.schemas or {}, f"{path}.parameters")
        return sanitize_schema(schema) if isinstance(schema, dict) else None


class _Offering(_Entry):
    bindable: bool
    tags: list[str] | None = None
    plans: list[_Plan] = Field(min_length=1, max_length=MAX_PLANS)


class _Catalog(BaseModel):
    services: list[_Offering] = Field(max_length=MAX_PLANS)


def parse_catalog(broker: Broker, body: bytes) -> ParsedBrokerCatalog:
    """Raises `RefusedError` if any part is invalid: a partial catalog would withdraw the rest."""
    rules, catalog, size = broker.spec.catalog_restrictions, ParsedBrokerCatalog(), 0
    for offering in _parse_offerings(broker, body):
        name = _object_name(broker, offering)
        fields = (name, offering.name, offering.id)
        if not passes_restrictions(rules.service_class, dict(zip(CLASS_KEYS, fields, strict=True))):
            continue
        for plan_name, plan in _build_plan_specs(broker, offering):
            # Inlining `$ref`s can make the schemas far larger than the response.
            if (size := size + len(plan.schemas.model_dump_json())) > _MAX_TOTAL_SCHEMA_MIB * 2**20:
                raise _invalid_catalog_error(
                    f"The schemas come to more than {_MAX_TOTAL_SCHEMA_MIB} MiB"
                )
            catalog.plans[plan_name] = plan
            catalog.classes[name] = BrokerClassSpec(
                **offering.spec_fields(broker),
                tags=_sanitize_list(offering.tags, 40),
                documentation_url=parse_http_url(offering.get_metadata("documentationUrl")),
            )
    return catalog


def _parse_offerings(broker: Broker, body: bytes) -> list[_Offering]:
    if (document := parse_json_object(body)) is None:
        raise _invalid_catalog_error("The response is not a JSON object")
    try:
        offerings = _Catalog.model_validate(document).services
    except ValidationError as error:
        first = error.errors()[0]
        path = ".".join(map(str, first["loc"]))
        raise _invalid_catalog_error(f"{path}: {first['msg']}") from None
    plans = [plan for offering in offerings for plan in offering.plans]
    if len(plans) > MAX_PLANS:
        raise _invalid_catalog_error(
            f"There are {len(plans)} plans, and at most {MAX_PLANS} are read"
        )
    for entries in (offerings, plans):
        names = Counter(_object_name(broker, entry) for entry in entries)
        for duplicate in (entry for entry in entries if names[_object_name(broker, entry)] > 1):
            raise _invalid_catalog_error(f"The catalog uses the ID {duplicate.id} twice")
    return offerings


def _build_plan_specs(broker: Broker, offering: _Offering) -> Iterator[tuple[str, BrokerPlanSpec]]:
    class_name = _object_name(broker, offering)
    for position, plan in enumerate(offering.plans):
        name, free = _object_name(broker, plan), plan.free is not False
        fields = (name, plan.name, plan.id, str(free).lower(), class_name, offering.name)
        rules = broker.spec.catalog_restrictions.service_plan
        if not passes_restrictions(rules, dict(zip(PLAN_KEYS, fields, strict=True))):
            continue
        updatable = plan.plan_updateable
        spec = BrokerPlanSpec(
            **plan.spec_fields(broker),
            class_ref=NameRef(name=class_name),
            position=position,
            free=free,
            costs=_sanitize_list(list(_format_costs(plan.get_metadata("costs"))), 80),
            bullets=_sanitize_list(plan.get_metadata("bullets"), 120),
            bindable=offering.bindable if plan.bindable is None else plan.bindable,
            plan_updatable=bool(offering.plan_updateable) if updatable is None else updatable,
            maximum_polling_seconds=plan.maximum_polling_duration or None,
            maintenance_version=plan.maintenance_info.version if plan.maintenance_info else None,
            schemas=BrokerPlanSchemas(
                create=plan.schema_at("service_instance.create"),
                update=plan.schema_at("service_instance.update"),
                bind=plan.schema_at("service_binding.create"),
            ),
        )
        yield name, spec


def _format_costs(costs: Any) -> Iterator[str]:
    for cost in costs[:_MAX_LIST_ITEMS] if isinstance(costs, list) else ():
        amounts = cost.get("amount") if isinstance(cost, dict) else None
        for currency, amount in amounts.items() if isinstance(amounts, dict) else ():
            if isinstance(amount, int | float) and 0 <= amount < 1e12:
                figure = f"{amount:,.2f}" if round(amount, 2) == amount else f"{amount:,.6g}"
                unit = sanitize_text(cost.get("unit"), 40)
                yield f"{figure} {currency.upper()} {unit.lower() if unit.isalpha() else unit}"


def _sanitize_list(values: Any, max_length: int) -> list[str]:
    items = values[:_MAX_LIST_ITEMS] if isinstance(values, list) else ()
    return [line for item in items if (line := sanitize_text(item, max_length))]


def _object_name(broker: Broker, entry: _Entry) -> str:
    return derived_name(broker.name, f"{broker.namespace}/{entry.id}")


def _invalid_catalog_error(cause: str) -> RefusedError:
    return refusal(
        Reason.INVALID_CATALOG, f"The broker's catalog cannot be used. {sanitize_text(cause)}."
    )
