"""Defines the forms that grant roles, directly or by invitation."""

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
    role: (role.label, description)
    for role, description in (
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
        self.projects = {project.namespace: project for project in organization.projects.all()}
        roles = {_ORGANIZATION_ADMIN: ("Organization admin", _ORGANIZATION_ADMIN_HELP)}
        if self.projects:
            roles = PROJECT_ROLE_OPTIONS | roles
            self.fields["project"] = forms.ChoiceField(
                choices=[(key, project.name) for key, project in self.projects.items()],
                initial=namespace,
                help_text="For any role but that of organization admin.",
            )
        default = Role.DEVELOPER if self.projects else _ORGANIZATION_ADMIN
        self.fields["role"] = OptionsField(roles, str, initial=default)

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
    """Adds someone who is already in the organization, and so needs no invitation."""

    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role, initial=Role.DEVELOPER)

    def __init__(self, project: Project, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        users = organization_users(project.organization).filter(is_active=True).order_by("email")
        # A resubmitted form names someone who is now a member, and must still be valid.
        candidates = users.exclude(memberships__project=project) if data is None else users
        self.users_by_identity = {user.identity: user for user in candidates}
        choices = [(identity, user.email) for identity, user in self.users_by_identity.items()]
        self.fields["person"] = forms.TypedChoiceField(
            choices=choices, coerce=self.users_by_identity.__getitem__
        )


class MemberForm(Form):
    """Edits a member's roles. Only changed fields apply, so another admin's edit is not undone."""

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
        roles = dict(user.memberships.values_list("project", "role"))
        projects = organization.projects.all()
        self.projects = {f"role-{project.namespace}": project for project in projects}
        for name, project in self.projects.items():
            self.fields[name] = forms.ChoiceField(
                label=project.name,
                choices=[("", "No role"), *Role.choices],
                initial=roles.get(project.pk, ""),
                required=False,
                show_hidden_initial=True,
            )

    def project_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.projects]

    def hidden_initial_inputs(self) -> list[str]:
        return [field.as_hidden(only_initial=True) for field in self]

    def changed_roles(self) -> dict[Project, Role | None]:
        changed = {name: self.cleaned_data[name] for name in self.changed_data}
        return {
            self.projects[name]: Role(role) if role else None
            for name, role in changed.items()
            if name in self.projects
        }

    def changed_admin(self) -> bool | None:
        return bool(self.cleaned_data["admin"]) if "admin" in self.changed_data else None
