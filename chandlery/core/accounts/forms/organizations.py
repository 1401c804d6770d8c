"""Defines the forms for organizations, their limits and their projects."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.text import slugify

from chandlery.contract.names import MAX_LABEL_LENGTH
from chandlery.contract.quantities import (
    bytes_quantity,
    cpu_quantity,
    parse_bytes,
    parse_millicores,
)
from chandlery.core.accounts.commands.organizations import (
    MAX_LIMIT,
    MAX_SLUG_LENGTH,
    OrganizationLimits,
)
from chandlery.core.accounts.forms.fields import (
    VERBATIM_INPUT_ATTRS,
    EmailField,
    IdField,
    LimitField,
    NameField,
)
from chandlery.core.accounts.models import Organization, Project
from chandlery.core.ui.forms import CountField, Form


def _parse_memory(text: str) -> int:
    """Parses a memory budget, reading a bare number or GB as GiB: nobody means 64 bytes."""
    if match := re.fullmatch(r"([0-9.]+)(?:([MGT])i?B)?", text, re.IGNORECASE):
        return parse_bytes(f"{match[1]}{(match[2] or 'G').upper()}i")
    return parse_bytes(text)


class RenameForm(Form):
    name = NameField("The ID stays the same.")


class _NameAndSlugForm(Form):
    """A form that derives the slug from the name if it is left empty."""

    name = NameField()

    def clean_slug(self) -> str:
        name, field = self.cleaned_data.get("name", ""), self.fields["slug"]
        assert isinstance(field, IdField)
        derived = slugify(name.replace("_", " "))[: field.max_length].strip("-")
        slug: str = self.cleaned_data["slug"] or derived
        if name and not slug:
            raise forms.ValidationError("No ID can be made from that name. Enter one.")
        return slug


class LimitsForm(Form):
    services = CountField(
        help_text="Services beyond this number are refused.",
        required=False,
        min_value=0,
        max_value=MAX_LIMIT,
    )
    cpu = LimitField(
        parse_millicores, label="CPU budget", help_text="Such as 16. Exceeding it only warns."
    )
    memory = LimitField(
        _parse_memory, label="Memory budget", help_text="Such as 64Gi. Exceeding it only warns."
    )

    @staticmethod
    def initial_for(organization: Organization) -> dict[str, object]:
        services, millicores, memory_bytes = OrganizationLimits.from_organization(organization)
        return {
            "services": services or None,
            "cpu": cpu_quantity(millicores) if millicores else "",
            "memory": bytes_quantity(memory_bytes) if memory_bytes else "",
        }

    def limits(self) -> OrganizationLimits:
        values = self.cleaned_data
        return OrganizationLimits(values["services"] or 0, values["cpu"], values["memory"])


class OrganizationForm(LimitsForm, _NameAndSlugForm):
    slug = IdField(
        max_length=MAX_SLUG_LENGTH,
        help_text=f"Begins its projects' namespaces, and never changes. At most {MAX_SLUG_LENGTH}"
        " lowercase letters, digits and hyphens. Leave it empty to use the name.",
    )
    email = EmailField(
        label="First admin's email",
        required=False,
        help_text="The admin gets an invitation, and invites everyone else. You can do this later.",
    )


class ProjectForm(_NameAndSlugForm):
    def __init__(self, organization: Organization, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        limit = max(MAX_LABEL_LENGTH - len(organization.slug) - 1, 1)
        self.fields["slug"] = IdField(
            max_length=limit,
            help_text=f"The namespace will be {organization.slug}-ID, and never changes. At most"
            f" {limit} lowercase letters, digits and hyphens. Leave it empty to use the name.",
        )


class DeleteProjectForm(Form):
    seen = forms.CharField(widget=forms.HiddenInput, max_length=16)
    confirmation = forms.CharField(required=False, widget=forms.TextInput(VERBATIM_INPUT_ATTRS))

    def __init__(self, project: Project, fingerprint: str, data: Mapping[str, Any] | None) -> None:
        super().__init__(data, initial={"seen": fingerprint})
        self.fields["confirmation"].label = f"Type {project.namespace} to confirm"

    def refresh_fingerprint(self) -> None:
        """Updates the posted fingerprint, since the error page lists the current services."""
        self.data = dict(self.data.items()) | {"seen": self.initial["seen"]}
