"""Well-known keys and namespaces, and how one name is derived from another."""

import hashlib
import re
from enum import StrEnum

GROUP = "services.kube-dc.com"
VERSION = "v1alpha1"
INTERNAL_GROUP = "chandlery.internal"
TENANTS_API = "operator.kubernetes-tenants.org/v1"

SYSTEM_NAMESPACE = "chandlery-system"
USERS_NAMESPACE = "chandlery-users"
BROKERS_NAMESPACE = "chandlery-brokers"
MANAGER = "chandlery"
FINALIZER = f"{INTERNAL_GROUP}/cleanup"
REGISTRY_FINALIZER = "kubernetes-tenants.org/registry-finalizer"
TENANT_FINALIZER = "tenant.operator.kubernetes-tenants.org/finalizer"
REGISTRY_SERVICE_ACCOUNT = "chandlery-registry"
PROJECTION_FINALIZER = f"{INTERNAL_GROUP}/projection"

DNS_LABEL = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"
DNS_SUBDOMAIN = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
MAX_NAME_LENGTH = 253
MAX_LABEL_LENGTH = 63
MAX_SERVICE_NAME_LENGTH = 40
MAX_BROKER_NAME_LENGTH = 40
MAX_PROJECT_BROKERS = 10
MAX_DISPLAY_NAME_LENGTH = 80
MAX_NOTE_LENGTH = 1000

# The prefixes of roles that are not built into a family.
USER_ROLE_PREFIX = "sql-user:"
EXISTING_ROLE_PREFIX = "existing-"


class Annotation(StrEnum):
    ADOPT_CATALOG = f"{GROUP}/adopt-catalog"
    APPROVED = f"{GROUP}/approved"
    CANCEL = f"{GROUP}/cancel"
    CONFIRM_DELETE = f"{GROUP}/confirm-delete"
    CONSOLE = f"{GROUP}/console"
    CREDENTIAL_VERSION = f"{GROUP}/credential-version"
    BINDINGS = f"{INTERNAL_GROUP}/bindings"
    DISPLAY_NAME = f"{INTERNAL_GROUP}/display-name"
    REQUESTED_BY = f"{INTERNAL_GROUP}/requested-by"
    REQUEST_KEY = f"{INTERNAL_GROUP}/request-key"
    REASON = f"{INTERNAL_GROUP}/reason"
    DECIDED_BY = f"{INTERNAL_GROUP}/decided-by"
    CANCELLED_BY = f"{INTERNAL_GROUP}/cancelled-by"
    CLEAR_FROZEN = f"{INTERNAL_GROUP}/clear-frozen"
    DRILL = f"{INTERNAL_GROUP}/drill"
    CLEAN_UP = f"{INTERNAL_GROUP}/clean-up"
    DECISION_NOTE = f"{INTERNAL_GROUP}/decision-note"
    REJECTED = f"{INTERNAL_GROUP}/rejected"
    WINDOW = f"{INTERNAL_GROUP}/window"
    APPROVED_WINDOW = f"{INTERNAL_GROUP}/approved-window"
    DECIDED_AGAIN = f"{INTERNAL_GROUP}/decided-again"
    RUN_AT = f"{INTERNAL_GROUP}/run-at"
    SCHEDULED_BY = f"{INTERNAL_GROUP}/scheduled-by"
    SCHEDULE_NOTE = f"{INTERNAL_GROUP}/schedule-note"
    CONSENT = f"{INTERNAL_GROUP}/consent"
    CONSENTED_BY = f"{INTERNAL_GROUP}/consented-by"
    CANCEL_NOTE = f"{INTERNAL_GROUP}/cancel-note"
    SHIPPED = f"{INTERNAL_GROUP}/shipped"
    SERVICE_LIMIT = f"{INTERNAL_GROUP}/service-limit"
    OWN_BROKERS = f"{INTERNAL_GROUP}/own-brokers"
    CHANGED_BY = f"{INTERNAL_GROUP}/changed-by"
    DEPROVISION = f"{INTERNAL_GROUP}/deprovision"
    ABANDON = f"{INTERNAL_GROUP}/abandon"
    SENT_TO = f"{INTERNAL_GROUP}/sent-to"
    SYNC = f"{INTERNAL_GROUP}/sync"
    CONFIRM_REMOVALS = f"{INTERNAL_GROUP}/confirm-removals"
    TEMPLATE_UID = f"{INTERNAL_GROUP}/template-uid"
    TEMPORARY = f"{INTERNAL_GROUP}/temporary"
    HOLDS_RETAINED = f"{INTERNAL_GROUP}/holds-retained"


class Label(StrEnum):
    MANAGED_BY = f"{GROUP}/managed-by"
    CLASS = f"{GROUP}/class"
    SERVICE_UID = f"{GROUP}/service-uid"
    PROJECT = f"{INTERNAL_GROUP}/project"
    ORGANIZATION = f"{INTERNAL_GROUP}/organization"
    ENGINES_OF = f"{INTERNAL_GROUP}/engines-of"
    PART = f"{INTERNAL_GROUP}/part"
    BINDABLE = f"{INTERNAL_GROUP}/bindable"
    BINDING_UID = f"{INTERNAL_GROUP}/binding-uid"
    USER_UID = f"{INTERNAL_GROUP}/user-uid"
    POLICY_UID = f"{INTERNAL_GROUP}/policy-uid"


class TenantKey(StrEnum):
    """Labels and annotations of Tenants, and of their objects."""

    REGISTRY = "kubernetes-tenants.org/registry"
    UID = "kubernetes-tenants.org/uid"
    HOST_OR_URL = "kubernetes-tenants.org/hostOrUrl"
    ACTIVATE = "kubernetes-tenants.org/activate"
    EXTRA = "kubernetes-tenants.org/extra"
    TEMPLATE_GENERATION = "kubernetes-tenants.org/template-generation"
    TENANT = "kubernetes-tenants.org/tenant"
    TENANT_NAMESPACE = "kubernetes-tenants.org/tenant-namespace"
    DELETION_POLICY = "kubernetes-tenants.org/deletion-policy"
    CREATED_ONCE = "kubernetes-tenants.org/created-once"
    ORPHANED = "kubernetes-tenants.org/orphaned"
    ORPHANED_AT = "kubernetes-tenants.org/orphaned-at"
    ORPHANED_REASON = "kubernetes-tenants.org/orphaned-reason"
    ORPHANED_FROM = "kubernetes-tenants.org/orphaned-from"


def is_dns_label(name: str, max_length: int = MAX_LABEL_LENGTH) -> bool:
    return len(name) <= max_length and re.fullmatch(DNS_LABEL, name) is not None


def dns_label_message(max_length: int = MAX_LABEL_LENGTH) -> str:
    """Returns what to tell someone whose name is not a DNS label."""
    return (
        f"Use 1 to {max_length} lowercase letters, digits and hyphens,"
        " with no hyphen first or last."
    )


def digest(text: str, length: int = 8) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def derived_name(stem: str, unique: str) -> str:
    """Returns a deterministic DNS label: `stem`, truncated if need be, and a hash of both."""
    suffix = digest(f"{stem}/{unique}")
    return f"{stem[: MAX_LABEL_LENGTH - len(suffix) - 1].rstrip('-')}-{suffix}"


def engines_namespace(project: str) -> str:
    """Returns the namespace that holds a project's engines."""
    return derived_name(f"chandlery-engines-{project}", project)


def subject_for_identity(identity: str) -> str:
    """Returns the API server's user name for a person's ServiceAccount."""
    return f"system:serviceaccount:{USERS_NAMESPACE}:{identity}"


def identity_from_subject(subject: str) -> str:
    return subject.removeprefix(subject_for_identity(""))
