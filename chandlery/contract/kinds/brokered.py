"""What the controller reports about a service, or a binding, that a broker provides."""

from datetime import datetime
from enum import StrEnum

from chandlery.contract.meta import FreeForm, Model


class BrokerAction(StrEnum):
    PROVISION = "Provision"
    UPDATE = "Update"
    DEPROVISION = "Deprovision"
    BIND = "Bind"
    UNBIND = "Unbind"


class BrokerCallStage(StrEnum):
    ASKING = "Asking"
    POLLING = "Polling"
    FETCHING = "Fetching"


class BrokerCall(Model):
    id: str
    """An ID that distinguishes this call from earlier ones."""
    action: BrokerAction
    """What the broker is asked to do."""
    started_at: datetime
    """When the call started or, once the broker has accepted it, when it was accepted."""
    requested_by: str | None = None
    """The user who is sent to the broker as the originating identity."""
    stage: BrokerCallStage = BrokerCallStage.ASKING
    """The call's stage: `Asking` until the broker accepts it, then `Polling`, and `Fetching` while
    a finished binding's credentials are read."""
    operation: str | None = None
    """The broker's ID for the asynchronous operation, used for polling."""
    sent: int = 0
    """The number of requests that may have changed something at the broker."""
    tries: int = 0
    """The number of attempts that have not finished the call. It sets the retry delay."""
    not_before: datetime | None = None
    """When the next request is due."""
    message: str = ""
    """The broker's last message, or why the broker could not be reached."""

    @property
    def may_have_side_effects(self) -> bool:
        return self.sent > 0 or self.stage is not BrokerCallStage.ASKING


class BrokerFailure(Model):
    reason: str
    """A machine-readable code for the failure."""
    message: str
    """The broker's error message."""
    generation: int
    """The `metadata.generation` that failed. Any edit of the spec causes a retry."""
    again: bool = False
    """Whether the call is retried automatically, after anything that it left behind is removed."""


class BrokeredStatus(Model):
    id: str | None = None
    """The ID of the instance or binding at the broker, while anything may exist there. Each attempt
    to create it has a new ID."""
    exists: bool = False
    """Whether the broker has created the instance or binding."""
    call: BrokerCall | None = None
    """The call to the broker that is in progress."""
    failure: BrokerFailure | None = None
    """Why the last call to the broker failed."""
    attempts: int = 0
    """The number of attempts at creation since the spec was last edited."""


class BrokerEntryRef(Model):
    name: str
    """The `metadata.name` of the offering or plan."""
    external_id: str
    """The broker's ID for the offering or plan."""
    external_name: str
    """The broker's name for the offering or plan, as last listed."""
    display_name: str
    """The display name of the offering or plan, as last listed."""


class BrokeredConfiguration(Model):
    plan: BrokerEntryRef
    """The broker's plan."""
    plan_ref: str
    """The value of `spec.planRef.name` that selected the plan."""
    preset: str | None = None
    """The display name of the BrokerPreset that selected the plan, if any."""
    parameters: FreeForm = {}
    """The service's parameters, merged over those of its preset."""
    version: str | None = None
    """The plan's maintenance version."""
    version_ref: str | None = None
    """The value of `spec.engineVersion` that selected the version."""

    @property
    def title(self) -> str:
        return self.preset or self.plan.display_name


class BrokeredInstance(BrokeredStatus):
    broker: str
    """The broker's name."""
    broker_uid: str
    """The broker's UID."""
    class_: BrokerEntryRef
    """The broker's offering that the service is an instance of."""
    terms: BrokeredConfiguration
    """The plan, parameters and version that the broker has provisioned, or is provisioning."""
    pending: BrokeredConfiguration | None = None
    """The plan, parameters and version that the update in progress will result in."""
    pending_parameters: FreeForm = {}
    """The parameters that the update in progress sends."""
    generation: int = 0
    """The `metadata.generation` that the call in progress applies."""
    usable: bool = True
    """False once the broker has reported that a failed change left the instance unusable."""
    dashboard_url: str | None = None
    """The URL of the broker's dashboard for the instance."""
