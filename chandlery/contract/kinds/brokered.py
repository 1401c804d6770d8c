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
    """Tells it from the calls before it."""
    action: BrokerAction
    """What the broker is asked to do."""
    started_at: datetime
    """When that began; once the broker has accepted it, when it did."""
    requested_by: str | None = None
    """Sent as the originating identity."""
    stage: BrokerCallStage = BrokerCallStage.ASKING
    """`Polling` once the broker has accepted it; `Fetching` for a finished binding."""
    operation: str | None = None
    """The broker's own name for the work."""
    sent: int = 0
    """Requests that may have changed something at the broker."""
    tries: int = 0
    """Answers in this stage that settled nothing."""
    not_before: datetime | None = None
    """When the next request is due."""
    message: str = ""
    """What the broker last said, or why it could not."""

    @property
    def may_have_side_effects(self) -> bool:
        return self.sent > 0 or self.stage is not BrokerCallStage.ASKING


class BrokerFailure(Model):
    reason: str
    """A stable code for programs."""
    message: str
    """What the broker said."""
    generation: int
    """The generation that failed. Any edit of the spec tries again."""
    again: bool = False
    """Whether it is tried again unasked, once what it may have left is removed."""


class BrokeredStatus(Model):
    id: str | None = None
    """Its ID at the broker, while anything may exist there. Each attempt has a new one."""
    exists: bool = False
    """Whether the broker has made it."""
    call: BrokerCall | None = None
    """The request under way."""
    failure: BrokerFailure | None = None
    """Why the last one failed."""
    attempts: int = 0
    """To make it, since the spec was last edited."""


class BrokerEntryRef(Model):
    name: str
    """The object's name."""
    external_id: str
    """The broker's ID for it."""
    external_name: str
    """The broker's name for it, as last listed."""
    display_name: str
    """Its name for people, as last listed."""


class BrokeredConfiguration(Model):
    plan: BrokerEntryRef
    """The broker's plan."""
    plan_ref: str
    """The `spec.planRef.name` that chose it."""
    preset: str | None = None
    """The display name of the BrokerPreset that chose it, if one did."""
    parameters: FreeForm = {}
    """The service's, over its preset's."""
    version: str | None = None
    """The plan's maintenance version."""
    version_ref: str | None = None
    """The `spec.engineVersion` that chose it."""

    @property
    def title(self) -> str:
        return self.preset or self.plan.display_name


class BrokeredInstance(BrokeredStatus):
    broker: str
    """The broker's name."""
    broker_uid: str
    """Its UID."""
    class_: BrokerEntryRef
    """The offering."""
    terms: BrokeredConfiguration
    """What the broker has, or is asked to make."""
    pending: BrokeredConfiguration | None = None
    """What the update under way leads to."""
    pending_parameters: FreeForm = {}
    """The parameters that it sends."""
    generation: int = 0
    """The generation that the call under way carries out."""
    usable: bool = True
    """False once the broker has said that a failed change left it unusable."""
    dashboard_url: str | None = None
    """The broker's own page for it."""
