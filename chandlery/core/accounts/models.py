import secrets
from collections.abc import Iterator
from datetime import timedelta
from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.urls import reverse
from django.utils import timezone

from chandlery.contract.names import MAX_DISPLAY_NAME_LENGTH, subject_for_identity
from chandlery.core.db.fields import (
    PortableCharField,
    PortableEmailField,
    PortableJSONField,
    PortableSlugField,
)

INVITATION_LIFETIME = timedelta(days=7)
# Where a role is held, as `User.group_roles` and CHANDLERY_OIDC_GROUPS name it.
STAFF_ROLE_PATH = ""


def new_identity() -> str:
    return f"u-{secrets.token_hex(8)}"


def new_nonce() -> str:
    return secrets.token_hex(16)


class StaffRole(models.TextChoices):
    PROVIDER = "provider"
    SUPPORT = "support"


class Role(models.TextChoices):
    ADMIN = "admin"
    DEVELOPER = "developer"
    PROJECT_MANAGER = "project-manager", "Project manager"
    USER = "user"


class TokenScope(models.TextChoices):
    READ = "read"
    WRITE = "write"
    CREDENTIALS = "credentials"
    APPROVE = "approve"


class User(AbstractBaseUser):
    email = PortableEmailField(unique=True)
    name = PortableCharField(max_length=MAX_DISPLAY_NAME_LENGTH, blank=True)
    # The name of this person's ServiceAccount. It never changes and is never reused.
    identity = PortableCharField(max_length=63, unique=True, default=new_identity, editable=False)
    staff_role = PortableCharField(max_length=16, choices=StaffRole, blank=True)
    is_active = models.BooleanField(default=True)
    # Not a person: the name under which a project token acts. It is never active.
    is_token = models.BooleanField(default=False)
    # Raising it signs them out everywhere.
    session_epoch = models.PositiveIntegerField(default=0)
    # Their kubeconfigs must end, and the cluster has yet to be told. They get no role until it is.
    kubeconfigs_to_revoke = models.BooleanField(default=False, db_default=False)
    # Those of their roles that the identity provider's groups gave and may take away, by place.
    group_roles = PortableJSONField(default=dict)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    USERNAME_FIELD = "email"
    EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.name or self.email

    @property
    def subject(self) -> str:
        return subject_for_identity(self.identity)

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}.{self.session_epoch}"

    def get_session_auth_fallback_hash(self) -> Iterator[str]:
        for fallback in super().get_session_auth_fallback_hash():
            yield f"{fallback}.{self.session_epoch}"


class Organization(models.Model):
    slug = PortableSlugField(max_length=63, unique=True)
    name = PortableCharField(max_length=MAX_DISPLAY_NAME_LENGTH)
    # They manage its people and projects. What they may do in a project is their role there.
    admins = models.ManyToManyField(User, related_name="administered_organizations")
    # In each, 0 means none. The limit refuses; the budgets only warn.
    service_limit = models.PositiveBigIntegerField(default=0)
    cpu_budget_millicores = models.PositiveBigIntegerField(default=0)
    memory_budget_bytes = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("people:organization", args=[self.slug])


class Project(models.Model):
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="projects")
    namespace = PortableSlugField(max_length=63, unique=True)
    name = PortableCharField(max_length=MAX_DISPLAY_NAME_LENGTH)
    # For pages. Admission and the controller go by the annotation on its namespace.
    own_brokers = models.BooleanField(default=False, db_default=False)

    class Meta:
        ordering = ("namespace",)

    def __str__(self) -> str:
        return f"{self.organization} / {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("services:list", args=[self.namespace])

    @property
    def role_path(self) -> str:
        slug = self.organization.slug
        return f"{slug}/{self.namespace.removeprefix(f'{slug}-')}"


class RetiredNamespace(models.Model):
    """A deleted project's. Its audit and usage history stay under it, so it is never reused."""

    namespace = PortableSlugField(max_length=63, primary_key=True)
    organization = models.ForeignKey(
        Organization, models.PROTECT, related_name="retired_namespaces"
    )

    def __str__(self) -> str:
        return self.namespace


class Membership(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    role = PortableCharField(max_length=16, choices=Role)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["user", "project"], name="one_role_a_project"),
        )

    def __str__(self) -> str:
        return f"{self.user} is {self.role} of {self.project}"


class Invitation(models.Model):
    """To the staff, to an organization, or with neither to a bare account: an open sign-up."""

    email = PortableEmailField()
    staff_role = PortableCharField(max_length=16, choices=StaffRole, blank=True)
    organization = models.ForeignKey(
        Organization, models.CASCADE, null=True, related_name="invitations"
    )
    # Without a project, it is to be the organization's admin.
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="invitations")
    role = PortableCharField(max_length=16, choices=Role, blank=True)
    invited_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="invitations")
    # The link holds it signed, so that a copy of the database opens no invitation.
    nonce = PortableCharField(max_length=32, unique=True, default=new_nonce)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.email} as {self.role_description}"

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()

    @property
    def role_description(self) -> str:
        if self.project:
            return f"{self.get_role_display()} in {self.project.name}"
        return "Organization admin" if self.organization else self.get_staff_role_display()


class Token(models.Model):
    """Opens the REST API. Only its hash is kept, and revoking it removes the row."""

    name = PortableCharField(max_length=MAX_DISPLAY_NAME_LENGTH)
    # The start of the secret, by which its holder knows which one this is.
    prefix = PortableCharField(max_length=16)
    secret_hash = PortableCharField(max_length=64, unique=True)
    scopes = PortableJSONField()
    # Whom it acts as: a person, or for a project token an account of its own.
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="tokens")
    role = PortableCharField(max_length=16, choices=Role, blank=True)
    # None if the operator did.
    created_by = models.ForeignKey(
        User, models.CASCADE, null=True, related_name="created_tokens", db_column="made_by_id"
    )
    created_at = models.DateTimeField(default=timezone.now, db_column="made_at")
    expires_at = models.DateTimeField()
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("name", "pk")

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()


class QueuedEmail(models.Model):
    """Mail for the worker to send. Its link is made at that moment, and stored nowhere."""

    invitation = models.OneToOneField(
        Invitation, models.CASCADE, null=True, related_name="queued_email"
    )
    password_reset_user = models.OneToOneField(
        User, models.CASCADE, null=True, related_name="+", db_column="password_of_id"
    )
    attempts = models.PositiveSmallIntegerField(default=0)
    # None once it is sent, or given up.
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    last_attempt_at = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)
    last_error = PortableCharField(max_length=200, blank=True, db_column="problem")

    class Meta:
        db_table = "accounts_letter"

    def __str__(self) -> str:
        return f"email for {self.invitation or self.password_reset_user}"


class SetupLink(models.Model):
    """Lets whoever started the stack become its first provider. Only the token's hash is kept."""

    token_hash = PortableCharField(max_length=64, primary_key=True)

    def __str__(self) -> str:
        return "setup link"
