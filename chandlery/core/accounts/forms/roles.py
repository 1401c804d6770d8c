"""Giving roles, directly or by invitation."""

from collections.abc import Mapping
from typing import Any

from django import forms

from chandlery.core.accounts.forms.fields import EmailField
from chandlery.core.accounts.models import Invitation, Organization, Project, Role, StaffRole, User
from chandlery.core.accounts.queries import organization_users
from chandlery.core.ui.forms import Form, OptionsField

_ORGANIZATION_ADMIN = "organization-admin"
_ORGANIZATION_ADMIN_HELP = (
    "Manages the organization's people and projects, and reads its audit record."
)
PROJECT_ROLE_OPTIONS: dict[str, tuple[str, str]] = {
    role: (role.label, words)
    for role, words in (
        (Role.ADMIN, "Creates, changes and deletes services, and reads their credentials."),
        (Role.DEVELOPER, "Does the same, but manages no project tokens, brokers or registries."),
        (Role.PROJECT_MANAGER, "Reads services and credentials, and edits rotation policies."),
        (Role.USER, "Sees services, but no credentials."),
    )
}
_STAFF_ROLE_OPTIONS: dict[str, tuple[str, str]] = {
    StaffRole.PROVIDER: ("Provider", "Decides on operations, and manages organizations and staff."),
    StaffRole.SUPPORT: ("Support", "Sees every service's state, and changes nothing."),
}


class FirstAdminForm(Form):
    email = EmailField(help_text="The link is for this address alone, and works for 7 days.")

    def __init__(self, organization: Organization | None, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        self.organization = organization

    def build_invitation(self) -> Invitation:
        return Invitation(email=self.cleaned_data["email"], organization=self.organization)


class StaffInvitationForm(FirstAdminForm):
    role = OptionsField(_STAFF_ROLE_OPTIONS, str, initial=StaffRole.SUPPORT)

    def build_invitation(self) -> Invitation:
        return Invitation(email=self.cleaned_data["email"], staff_role=self.cleaned_data["role"])


class InvitationForm(FirstAdminForm):
    def __init__(
        self, organization: Organization, data: Mapping[str, Any] | None, namespace: str = ""
    ) -> None:
        super().__init__(organization, data)
        self.projects = {each.namespace: each for each in organization.projects.all()}
        roles = {_ORGANIZATION_ADMIN: ("Organization admin", _ORGANIZATION_ADMIN_HELP)}
        if self.projects:
            roles = PROJECT_ROLE_OPTIONS | roles
            self.fields["project"] = forms.ChoiceField(
                choices=[(key, each.name) for key, each in self.projects.items()],
                initial=namespace,
                help_text="For any role but that of organization admin.",
            )
        first = Role.DEVELOPER if self.projects else _ORGANIZATION_ADMIN
        self.fields["role"] = OptionsField(roles, str, initial=first)

    def build_invitation(self) -> Invitation:
        invitation, values = super().build_invitation(), self.cleaned_data
        if values["role"] != _ORGANIZATION_ADMIN:
            invitation.project, invitation.role = self.projects[values["project"]], values["role"]
        return invitation


class StaffRoleForm(Form):
    role = OptionsField(
        _STAFF_ROLE_OPTIONS | {"none": ("None", "Keeps the account, with no role.")},
        lambda value: None if value == "none" else StaffRole(value),
        label="Staff role",
    )


class AddMemberForm(Form):
    """For those who are in the organization already, and so need no invitation."""

    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role, initial=Role.DEVELOPER)

    def __init__(self, project: Project, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        everyone = organization_users(project.organization).filter(is_active=True).order_by("email")
        # Sent twice, the form names someone who is no longer on offer, and must still pass.
        offered = everyone.exclude(memberships__project=project) if data is None else everyone
        self.users_by_identity = {each.identity: each for each in offered}
        choices = [(identity, each.email) for identity, each in self.users_by_identity.items()]
        self.fields["person"] = forms.TypedChoiceField(
            choices=choices, coerce=self.users_by_identity.__getitem__
        )


class MemberForm(Form):
    """Carries what its page showed, so that it undoes no change that another admin has made."""

    admin = forms.BooleanField(
        label="Organization admin",
        help_text=_ORGANIZATION_ADMIN_HELP,
        required=False,
        show_hidden_initial=True,
    )

    def __init__(
        self, organization: Organization, user: User, data: Mapping[str, Any] | None
    ) -> None:
        super().__init__(data, initial={"admin": organization.admins.contains(user)})
        held = dict(user.memberships.values_list("project", "role"))
        self.projects = {f"role-{each.namespace}": each for each in organization.projects.all()}
        for name, project in self.projects.items():
            self.fields[name] = forms.ChoiceField(
                label=project.name,
                choices=[("", "No role"), *Role.choices],
                initial=held.get(project.pk, ""),
                required=False,
                show_hidden_initial=True,
            )

    def project_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.projects]

    def hidden_initial_inputs(self) -> list[str]:
        return [each.as_hidden(only_initial=True) for each in self]

    def changed_roles(self) -> dict[Project, Role | None]:
        changed = {name: self.cleaned_data[name] for name in self.changed_data}
        return {
            self.projects[name]: Role(role) if role else None
            for name, role in changed.items()
            if name in self.projects
        }

    def changed_admin(self) -> bool | None:
        return bool(self.cleaned_data["admin"]) if "admin" in self.changed_data else None
