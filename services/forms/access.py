"""The forms of the Users & access tab."""

from collections.abc import Mapping
from typing import Any, ClassVar

from django import forms

from chandlery.contract.errors import Problem
from chandlery.contract.kinds.credential_policy import DAY_SECONDS, MAX_INTERVAL_DAYS, ExistingUser
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.logins import format_interval
from chandlery.core.accounts.actor import Actor
from chandlery.core.mirror.models import Binding, CredentialPolicy, DatabaseUser, Service
from chandlery.core.ui.forms import CountField, Form, OptionsField
from chandlery.core.ui.labels import ACCESS_LABELS
from services.backends import get_backend
from services.commands import access
from services.forms.baseline import baseline_field, initial_values, refresh_untouched_fields
from services.forms.binding_use import BindingUseForm
from services.forms.fields import name_input
from services.queries import get_service_blueprint

FormData = Mapping[str, Any] | None
_EXISTING_USER_CHOICE = "existing"


class AccessForm(Form):
    """The base of forms that share one template. Each supplies its own text and command."""

    title_prefix: str
    description = ""
    submit_label: str
    is_destructive = False

    seen = forms.CharField(widget=forms.HiddenInput, max_length=100)

    def __init__(self, service: Service, data: FormData, version: str = "") -> None:
        super().__init__(data, initial={"seen": version or service.uid})
        self.service = service

    def save(self, actor: Actor) -> None:
        raise NotImplementedError

    def advanced_fields(self) -> list[forms.BoundField]:
        """Returns the rarely used fields, which the page collapses."""
        return []


def _days_field(**options: Any) -> forms.Field:
    return CountField(
        label="Days between rotations", min_value=1, max_value=MAX_INTERVAL_DAYS, **options
    )


class NewUserForm(AccessForm):
    title_prefix, submit_label = "Add a user to", "Add user"
    description = (
        "A login of its own, with a generated password in a Secret. It works on this service only."
    )

    username = forms.CharField(max_length=63, widget=name_input())
    access = OptionsField(ACCESS_LABELS, UserAccess, initial=UserAccess.READ_ONLY)

    def save(self, actor: Actor) -> None:
        values = self.cleaned_data
        access.add_user(actor, self.service, values["seen"], values["username"], values["access"])


class NewBindingForm(BindingUseForm, AccessForm):
    title_prefix, submit_label = "Add a binding to", "Add binding"
    description = (
        "Delivers a login and an address as a Secret in the project, and keeps it up to date."
    )

    name = forms.CharField(help_text="Also the Secret's name.", max_length=253, widget=name_input())

    def __init__(self, service: Service, data: FormData) -> None:
        super().__init__(service, data)
        status = service.resource.status
        self.fields["role"] = forms.ChoiceField(
            label="Login", choices=[(login.role, login.title) for login in status.credentials]
        )
        self.fields["endpoint"] = forms.ChoiceField(
            choices=[(endpoint.name, endpoint.name) for endpoint in status.endpoints]
        )
        self.add_use_fields()

    def save(self, actor: Actor) -> None:
        values = [self.cleaned_data[key] for key in ("seen", "name", "role", "endpoint")]
        workload, steps = self.cleaned_data["workload"], self.cleaned_data["transforms"]
        access.add_binding(actor, self.service, *values, workload=workload, secret_transforms=steps)


class NewPolicyForm(AccessForm):
    FIELD_FOR_PATH: ClassVar[Mapping[str, str]] = {"existingUser.username": "username"}
    title_prefix, submit_label = "Schedule rotation for", "Add policy"
    description = (
        "Each rotation rewrites the login's Secrets, and needs approval if the plan says so."
    )

    def __init__(self, service: Service, data: FormData) -> None:
        super().__init__(service, data)
        status, blueprint = service.resource.status, get_service_blueprint(service)
        roles = [
            (login.role, login.title) for login in status.credentials if not login.user_defined
        ]
        allowed = status.pins and status.pins.plan.credentials.allow_existing_users
        existing = allowed and blueprint and blueprint.existing_users
        if existing:
            roles.append((_EXISTING_USER_CHOICE, "One that you made yourself"))
        self.fields["role"] = forms.ChoiceField(label="Login", choices=roles)
        if existing:
            self.fields["username"] = forms.CharField(
                label="Username",
                help_text="The login gets a new password at once, which a binding can deliver.",
                max_length=63,
                required=False,
                widget=name_input(),
            )
        self.fields["days"] = _days_field(initial=30)

    def clean(self) -> None:
        values = self.cleaned_data
        existing = values.get("role") == _EXISTING_USER_CHOICE
        if "username" in values and bool(values["username"]) != existing:
            self.add_error("username", "Give a name if, and only if, you made the login yourself.")

    def save(self, actor: Actor) -> None:
        values = self.cleaned_data
        target = values["role"]
        if target == _EXISTING_USER_CHOICE:
            database = self.service.resource.status.engine_details["database"]
            target = ExistingUser(username=values["username"], database=database)
        access.add_policy(actor, self.service, values["seen"], target, values["days"] * DAY_SECONDS)


class AccessEditForm(AccessForm):
    """Changes a user, a binding or a policy, and keeps what others changed in the meantime."""

    submit_label = "Save"

    began = baseline_field()

    def record_baseline(self) -> None:
        """Records the fields' initial values. Call it once they have all been added."""
        names = (field.name for field in self.visible_fields())
        self.initial["began"] = initial_values(self, names)

    def add_problem(self, problem: Problem) -> None:
        if problem.reason == Reason.OPERATION_CONFLICT:
            refresh_untouched_fields(self, self.initial["began"])
            self.data = {**self.data, "seen": self.initial["seen"]}
        super().add_problem(problem)


class EditUserForm(AccessEditForm):
    def __init__(self, service: Service, data: FormData, row: DatabaseUser) -> None:
        super().__init__(service, data, access.access_object_version(row))
        self.row, self.title_prefix = row, f"Change {row.resource.spec.username} on"
        self.fields["access"] = OptionsField(
            ACCESS_LABELS, UserAccess, initial=row.resource.spec.access
        )
        self.record_baseline()

    def save(self, actor: Actor) -> None:
        seen, spec = self.cleaned_data["seen"], {"access": self.cleaned_data["access"]}
        access.change_login_or_policy(actor, self.service, self.row, seen, spec)


class EditBindingForm(BindingUseForm, AccessEditForm):
    description = "To take the Secret out of its workload, leave the workload empty."

    def __init__(self, service: Service, data: FormData, row: Binding) -> None:
        super().__init__(service, data, access.access_object_version(row))
        self.row, self.title_prefix = row, f"Change {row.name} on"
        self.add_use_fields(row.resource.spec)
        self.record_baseline()

    def save(self, actor: Actor) -> None:
        values = [self.cleaned_data[key] for key in ("seen", "workload", "transforms")]
        access.change_binding(actor, self.service, self.row, *values)


class EditPolicyForm(AccessEditForm):
    def __init__(self, service: Service, data: FormData, row: CredentialPolicy) -> None:
        super().__init__(service, data, access.access_object_version(row))
        spec, self.row, self.title_prefix = row.resource.spec, row, f"Change {row.name} on"
        days, rest = divmod(spec.rotation_interval_seconds, DAY_SECONDS)
        self.fields["days"] = _days_field(
            initial=None if rest else days,
            help_text=f"Empty keeps it at {format_interval(spec.rotation_interval_seconds)}.",
            required=False,
        )
        self.fields["paused"] = forms.BooleanField(
            help_text="A rotation that has been requested goes on.",
            initial=spec.paused,
            required=False,
        )
        self.record_baseline()

    def save(self, actor: Actor) -> None:
        values = self.cleaned_data
        spec = {"paused": values["paused"]}
        if values["days"]:
            spec["rotationIntervalSeconds"] = values["days"] * DAY_SECONDS
        access.change_login_or_policy(actor, self.service, self.row, values["seen"], spec)


class AccessRemovalForm(AccessForm):
    submit_label, is_destructive = "Remove", True

    def __init__(self, service: Service, data: FormData, row: access.AccessRow) -> None:
        super().__init__(service, data, access.access_object_version(row))
        self.row = row
        self.title_prefix = f"Remove the {access.KIND_LABELS[type(row)]} {row.name} from"
        if isinstance(row, DatabaseUser):
            self.title_prefix = f"Remove {row.resource.spec.username} from"
            self.description = "The user's sessions, login and Secrets are removed. Its data stays."
        elif isinstance(row, Binding):
            self.description = get_backend(service).binding_removal_hint
            if workload := row.resource.status.workload:
                self.description += f" The {workload} restarts without it."
        elif row.resource.spec.existing_user:
            self.description = "The login keeps its present password, but its bindings' Secrets go."
        else:
            self.description = "The password is no longer rotated by itself."

    def save(self, actor: Actor) -> None:
        access.remove_access_object(actor, self.service, self.row, self.cleaned_data["seen"])
