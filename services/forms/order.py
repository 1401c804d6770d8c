"""The form that orders a broker's plan, with the fields that the plan's schema asks for."""

from collections.abc import Mapping
from typing import Any

from catalog.brokered import BrokeredOffer
from catalog.project_catalog import ProjectCatalog
from chandlery.contract.errors import Problem
from chandlery.contract.names import MAX_SERVICE_NAME_LENGTH, is_dns_label
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.brokered_services import omitted_paths
from chandlery.core.ui.forms import request_key_field
from chandlery.core.ui.schema_forms import SchemaFields, SchemaForm
from services.commands.create import NAME_FIELD, check_new_service
from services.forms.fields import credential_field, deletion_protection_field, name_field
from services.manifests import NewServiceRequest
from services.queries import next_available_name


class OrderForm(SchemaForm):
    name = name_field()
    deletion_protection = deletion_protection_field()
    request_key = request_key_field()

    def __init__(
        self, catalog: ProjectCatalog, offer: BrokeredOffer, data: Mapping[str, Any] | None
    ) -> None:
        stem = offer.choice.offering.spec.external_name.lower()
        stem = stem if is_dns_label(stem, MAX_SERVICE_NAME_LENGTH - 6) else "service"
        name = next_available_name(catalog.project.namespace, stem)
        super().__init__(data, initial={NAME_FIELD: name})
        self.project_catalog, self.offer = catalog, offer
        self.new_service: NewServiceRequest | None = None
        choice = offer.choice
        self.schema = SchemaFields(self, choice.plan.spec.schemas.create, choice.defaults)
        if offer.default_role:
            self.fields["deliver_credential"] = credential_field()

    def clean(self) -> None:
        values, choice = self.cleaned_data, self.offer.choice
        spec = self.project_catalog.broker_catalog.minimal_spec(choice)
        spec.deletion_protection = values["deletion_protection"]
        if parameters := self.schema.values_differing_from(choice.defaults):
            spec.parameters = parameters
        for path in omitted_paths(choice.defaults, self.schema.values()):
            message = "The plan sets this parameter. You can change it, but not leave it out."
            self.add_problem(Problem(Reason.INVALID_INPUT, message, f"parameters.{path}"))
        role = self.offer.default_role if values.get("deliver_credential") else None
        namespace, name = self.project_catalog.project.namespace, values.get(NAME_FIELD, "unnamed")
        self.new_service = NewServiceRequest(namespace, name, spec, role)
        with self.catch_errors():
            check_new_service(self.project_catalog, self.new_service, values.get("request_key", ""))
