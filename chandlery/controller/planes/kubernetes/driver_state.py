"""What has been asked of an engine beyond its configuration, kept in a Secret beside it.

An alias is the key under which a field is stored, so it must not change.
"""

from contextlib import suppress

from pydantic import Field

from chandlery.adapters.kube.builtin import SECRET, opaque_secret, secret_values
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import NotFoundError
from chandlery.adapters.pki import KeyPair
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import Json, Model
from chandlery.contract.names import MANAGER, Label, engines_namespace
from chandlery.controller.planes.interface import CustomOperationRequest, EngineId
from chandlery.controller.planes.kubernetes.instance_spec import RestoreOrigin, engine_name_prefix

DRILL_DATA_ID = "drill"
"""In place of a `data_id`."""
_DATA_KEY = "notes.json"


class DataCopy(Model):
    name: str
    origin: RestoreOrigin | None = None
    upgrade_to: str = ""
    """The target release, if this entry is an in-place upgrade of the serving copy."""
    drill_error: str | None = Field(default=None, alias="verdict")
    """None until the drill ends. Then why it failed, or empty if it passed."""
    hosts: list[str] = []
    tls: KeyPair = KeyPair("", "")


class CustomOperation(Model):
    """The last `Custom` operation."""

    request: CustomOperationRequest
    previous_desired_state: Json = Field(alias="before")
    outcome: str | None = None
    """None while it runs. Then its final message, or empty if it was rolled back."""


class DriverState(Model):
    copies: dict[str, DataCopy] = {}
    """The copies by `data_id`."""
    users: dict[str, UserAccess | None] = {}
    """Added users' access by username. None marks a dropped user."""
    tenants_blocked: bool = Field(default=False, alias="closed")
    retained: bool = False
    superuser_password: str | None = Field(default=None, alias="superuser")
    desired_state: Json = Field(default={}, alias="wishes")
    custom_operation: CustomOperation | None = Field(default=None, alias="errand")


class StateStore:
    def __init__(self, cluster: Cluster, engine: EngineId) -> None:
        self._cluster, self._engine = cluster, engine
        name = f"{engine_name_prefix(engine)}-notes"
        self._name_and_namespace = name, engines_namespace(engine.namespace)
        self._secret = cluster.find(SECRET, *self._name_and_namespace)
        self._saved_json = secret_values(self._secret)[_DATA_KEY] if self._secret else "{}"
        self.state = DriverState.model_validate_json(self._saved_json)

    @property
    def exists(self) -> bool:
        return self._secret is not None

    def save(self) -> None:
        """Saves the state if it changed, with optimistic locking."""
        if (text := self.state.model_dump_json(by_alias=True)) == self._saved_json:
            return
        name, namespace = self._name_and_namespace
        labels = {Label.MANAGED_BY: MANAGER, Label.SERVICE_UID: self._engine.uid}
        metadata = {"name": name, "namespace": namespace, "labels": labels}
        wanted = opaque_secret(
            self._secret["metadata"] if self._secret else metadata, {_DATA_KEY: text}
        )
        write = self._cluster.replace if self._secret else self._cluster.create
        self._secret, self._saved_json = write(wanted), text

    def remove(self) -> None:
        with suppress(NotFoundError):
            self._cluster.delete(SECRET, *self._name_and_namespace)
