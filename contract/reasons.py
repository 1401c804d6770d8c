"""The stable codes in conditions and operation statuses. Programs match on them."""

from enum import StrEnum


class Reason(StrEnum):
    # Accepting and placing a service
    ACCEPTED = "Accepted"
    PLAN_NOT_ENTITLED = "PlanNotEntitled"
    CLASS_NOT_VERIFIED = "ClassNotVerified"
    CONNECTIVITY_CLASS_ABSENT = "ConnectivityClassAbsent"
    PARAMETER_SCHEMA_REJECTED = "ParameterSchemaRejected"
    PARAMETER_MUTATION_REJECTED = "ParameterMutationRejected"
    PLAN_QUOTA_EXCEEDED = "PlanQuotaExceeded"
    ORGANIZATION_QUOTA_EXCEEDED = "OrganizationQuotaExceeded"
    NOT_A_PROJECT = "NotAProject"
    PLACED = "Placed"
    NO_QUALIFIED_DATA_PLANE = "NoQualifiedDataPlane"
    FAMILY_NOT_QUALIFIED = "FamilyNotQualified"
    RESERVATION_REJECTED = "ReservationRejected"

    # A running service
    READY = "Ready"
    APPLIED = "Applied"
    OBSERVED = "Observed"
    PROVISIONING = "Provisioning"
    MEMBERS_NOT_READY = "MembersNotReady"
    ENGINE_UNAVAILABLE = "EngineUnavailable"
    PROBE_PASSED = "ProbePassed"
    PROBE_FAILED = "ProbeFailed"
    BACKUP_FAILED = "BackupFailed"
    ADAPTER_FAILED = "AdapterFailed"
    OWNERSHIP_DRIFT = "OwnershipDrift"
    OWNED = "Owned"
    DRILL_PASSED = "DrillPassed"
    DRILL_FAILED = "DrillFailed"
    UPDATING = "Updating"
    HIBERNATED = "Hibernated"
    MAINTENANCE_WINDOW_REQUIRED = "MaintenanceWindowRequired"

    # Events
    PRIMARY_CHANGED = "PrimaryChanged"
    CATALOG_ADOPTED = "CatalogAdopted"
    DELETION_POLICY_DOWNGRADED = "DeletionPolicyDowngraded"

    # Deletion
    DELETING = "Deleting"
    DELETION_CONFIRMATION_NEEDED = "DeletionConfirmationNeeded"
    DELETION_BLOCKED = "DeletionBlocked"
    DELETION_PROTECTED = "DeletionProtected"

    # Operations
    SERVICE_IDENTITY_CHANGED = "ServiceIdentityChanged"
    SERVICE_NOT_FOUND = "ServiceNotFound"
    SERVICE_DELETING = "ServiceDeleting"
    SERVICE_FROZEN = "ServiceFrozen"
    CANCELLED = "Cancelled"
    OPERATION_CONFLICT = "OperationConflict"
    OPERATION_NOT_SUPPORTED = "OperationNotSupported"
    PENDING_COMMIT = "PendingCommit"
    APPROVAL_REQUIRED = "ApprovalRequired"
    APPROVAL_DENIED = "ApprovalDenied"
    APPROVAL_OUTDATED = "ApprovalOutdated"
    APPROVAL_EXPIRED = "ApprovalExpired"
    AWAITING_MAINTENANCE_WINDOW = "AwaitingMaintenanceWindow"
    INVALID_PARAMETERS = "InvalidParameters"
    PLAN_LIMIT_EXCEEDED = "PlanLimitExceeded"
    NO_CHANGE = "NoChange"
    CLUSTER_NOT_HEALTHY = "ClusterNotHealthy"
    CLUSTER_HIBERNATED = "ClusterHibernated"
    NO_REPLICA = "NoReplica"
    MAJOR_VERSION_CHANGE = "MajorVersionChange"
    BACKUP_PREFLIGHT_FAILED = "BackupPreflightFailed"
    PREFLIGHT_FAILED = "PreflightFailed"
    RESTORE_SOURCE_INVALID = "RestoreSourceInvalid"
    BACKUP_NOT_CONFIGURED = "BackupNotConfigured"
    RUNNING = "Running"
    COMPLETED = "Completed"
    DEADLINE_EXCEEDED = "DeadlineExceeded"
    IMAGE_NOT_ALLOWED = "ImageNotAllowed"
    STORAGE_NOT_EXPANDABLE = "StorageNotExpandable"

    # Bindings
    CREDENTIAL_DELIVERED = "CredentialDelivered"
    CREDENTIAL_PENDING = "CredentialPending"
    CREDENTIAL_UNAVAILABLE = "CredentialUnavailable"
    CONSUMER_NAMESPACE_REJECTED = "ConsumerNamespaceRejected"
    SECRET_CONFLICT = "SecretConflict"

    # The catalog
    VERIFIED = "Verified"
    UNKNOWN_FAMILY = "UnknownFamily"
    DIGEST_MISMATCH = "DigestMismatch"
    ADAPTER_MISMATCH = "AdapterMismatch"
    INVALID_PLAN = "InvalidPlan"
    PLAN_DISABLED = "PlanDisabled"
    CATALOG_CURRENT = "CatalogCurrent"
    CATALOG_REVISION_CHANGED = "CatalogRevisionChanged"

    # The console's own refusals
    NAME_TAKEN = "NameTaken"
    INVALID_INPUT = "InvalidInput"
    ALREADY_DECIDED = "AlreadyDecided"
    OWN_REQUEST = "OwnRequest"
