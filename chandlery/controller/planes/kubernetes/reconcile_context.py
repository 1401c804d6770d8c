"""What one call of a driver reads: an engine's state and objects, and the instances they give."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from chandlery.adapters import pki
from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.adapters.kube.cluster import Cluster
from chandlery.contract.kinds.data_plane import KubernetesSettings
from chandlery.contract.meta import Json
from chandlery.contract.names import USER_ROLE_PREFIX, digest
from chandlery.controller.passwords import current_and_previous, secret_key
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.kubernetes import backup_locations
from chandlery.controller.planes.kubernetes.driver_state import DRILL_DATA_ID, DataCopy, StateStore
from chandlery.controller.planes.kubernetes.instance_spec import (
    InstanceLogin,
    InstanceSpec,
    engine_name_prefix,
)
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects, is_terminating
from chandlery.controller.planes.kubernetes.workload import Workload


class ReconcileContext:
    def __init__(
        self, cluster: Cluster, plane: KubernetesSettings, workload: Workload, engine: Engine
    ) -> None:
        self._cluster = cluster
        self._plane_settings = plane
        self._workload = workload
        self.engine = engine
        self.live = LiveObjects(cluster, engine.id)
        self.state_store = StateStore(cluster, engine.id)
        self.state = self.state_store.state

    @cached_property
    def backup_location(self) -> backup_locations.BackupLocation | None:
        return backup_locations.get_location(self._cluster, self.engine.id)

    def get_or_add_copy(self, data_id: str) -> DataCopy:
        suffix = "try" if data_id == DRILL_DATA_ID else digest(data_id, 4)
        fresh = DataCopy(name=f"{engine_name_prefix(self.engine.id)}-{suffix}")
        return self.state.copies.setdefault(data_id, fresh)

    def serving_instance(self) -> InstanceSpec:
        """Returns the serving instance or, during an in-place upgrade, its upgraded form."""
        upgrades = (key for key, copy in self.state.copies.items() if copy.upgrade_to)
        return self.build_instance(next(upgrades, self.engine.configuration.data_id))

    def build_instance(self, data_id: str) -> InstanceSpec:
        copy = self.get_or_add_copy(data_id)
        configuration, state = self.engine.configuration, self.state
        location, is_drill = self.backup_location, data_id == DRILL_DATA_ID
        dropped = sorted(name for name, access in state.users.items() if access is None)
        operation = state.custom_operation
        return InstanceSpec(
            engine=self.engine,
            name=copy.name,
            data_id=data_id,
            release=copy.upgrade_to or configuration.engine_version,
            is_serving=data_id == configuration.data_id or bool(copy.upgrade_to),
            is_drill=is_drill,
            origin=copy.origin,
            store=location.store if location and not is_drill else None,
            logins=self._build_logins(self.engine.secrets),
            dropped_usernames=dropped,
            tenants_blocked=state.tenants_blocked,
            retained=state.retained,
            superuser_password=state.superuser_password,
            plane_settings=self._plane_settings,
            tls=copy.tls,
            desired_state=state.desired_state,
            request=operation.request if operation and operation.outcome is None else None,
        )

    def ensure_certificate(self, instance: InstanceSpec) -> InstanceSpec:
        """Returns the instance with a certificate for all of its hosts."""
        copy, secrets = self.get_or_add_copy(instance.data_id), self.engine.secrets
        hosts = [
            instance.service_host("*"),
            f"*.{instance.namespace}.svc",
            *self._workload.certificate_hosts(instance, self.live),
        ]
        if hosts != copy.hosts:
            authority = pki.KeyPair(secrets["ca.crt"], secrets["ca.key"])
            copy.hosts = hosts
            copy.tls = pki.issue_certificate(authority, instance.name, hosts=hosts)
        return replace(instance, tls=copy.tls)

    def has_data(self, instance: InstanceSpec) -> bool:
        claims = list_volume_claims(self.live, self._workload, instance.name)
        return not all(map(is_terminating, claims))

    def _build_logins(self, secrets: Mapping[str, str]) -> list[InstanceLogin]:
        """Lists the logins. During a rotation, the new password is the current one."""
        builtin = [
            (role, self._workload.username(self.engine, role), access)
            for role, access in self._workload.roles.items()
        ]
        added = [
            (USER_ROLE_PREFIX + name, name, access)
            for name, access in sorted(self.state.users.items())
            if access
        ]
        logins = []
        for role, name, access in (*builtin, *added):
            if name and secret_key(role) in secrets:
                password, old_password = current_and_previous(secrets, role)
                logins.append(InstanceLogin(role, name, password, access, old_password))
        return logins


def list_volume_claims(live: LiveObjects, workload: Workload, name: str) -> list[Json]:
    return [
        claim for labels in workload.volume_labels(name) for claim in live.all(VOLUME_CLAIM, labels)
    ]
