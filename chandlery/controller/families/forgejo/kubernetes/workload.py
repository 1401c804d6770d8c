"""Runs Forgejo on Kubernetes as a StatefulSet with one pod."""

from chandlery.adapters.kube.builtin import STATEFUL_SET, VOLUME_CLAIM
from chandlery.contract.kinds.service_status import Member, ServiceCredential, ServiceEndpoint
from chandlery.contract.meta import Json
from chandlery.controller.families.forgejo.blueprint import ADMIN, ADMIN_USERNAME, BLUEPRINT, WEB
from chandlery.controller.families.forgejo.kubernetes import files, jobs, server
from chandlery.controller.planes.credentials import build_connection_values
from chandlery.controller.planes.interface import Engine, MemberLimit
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import (
    LiveObjects,
    is_condition_true,
    name_of,
)
from chandlery.controller.planes.kubernetes.workload import CompletedBackup, ObservedState, Workload


class ForgejoWorkload(Workload):
    blueprint = BLUEPRINT
    version_series = ("11", "12", "13")
    kinds = (VOLUME_CLAIM, STATEFUL_SET)
    roles = {ADMIN: None}
    ports = (files.PORT,)
    main_container = server.CONTAINER
    backup_format = "forgejo-dump"
    max_members = MemberLimit(1, "replicas")

    def build_manifests(self, instance: InstanceSpec) -> list[Json]:
        common = [
            files.build_secret(instance),
            *([] if instance.is_drill else stateful.build_volume_claims(instance)),
        ]
        if not instance.is_serving:
            return [*common, jobs.build_restore_job(instance)]
        return [
            *common,
            stateful.build_headless_service(instance, {files.PORT: files.PORT}),
            objects.build_service(
                instance, instance.name_prefix, instance.selector, {files.SERVICE_PORT: files.PORT}
            ),
            server.build_stateful_set(instance),
        ]

    def observe(self, instance: InstanceSpec, live: LiveObjects) -> ObservedState:
        if not instance.is_serving:
            return stateful.observe_restore(instance, live)
        pods, stopped = live.pods(instance.selector), server.should_stop(instance)
        ready = [pod for pod in pods if is_condition_true(pod, "Ready")]
        # It sets the password before it listens, so a ready pod with this mark has it.
        current = any(server.has_current_config(instance, pod) for pod in ready)
        pending = stateful.check_rollout(
            instance, live, self.main_container, server.image(instance), stopped=stopped
        )
        return ObservedState(
            members=[_member_from_pod(pod) for pod in pods],
            serving=bool(ready),
            pending_message=pending
            or ("" if stopped or current else "Forgejo has yet to restart."),
            logins_applied=not pending if stopped else current,
            endpoints={WEB: instance.service_address(instance.name_prefix, files.SERVICE_PORT)},
        )

    def build_backup_manifests(self, instance: InstanceSpec, name: str) -> list[Json]:
        return [jobs.build_backup_job(instance, name)]

    def poll_backup(
        self, instance: InstanceSpec, name: str, live: LiveObjects
    ) -> CompletedBackup | None:
        return stateful.poll_backup_job(live, stateful.backup_job_name(instance, name))

    def username(self, engine: Engine, role: str) -> str | None:
        return ADMIN_USERNAME

    def connection_values(
        self, engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        keys = build_connection_values(engine, credential, endpoint.addresses[0], "https")
        url = f"https://{keys['host']}:{keys['port']}"
        return keys | {"url": url, "apiUrl": f"{url}/api/v1"}


def _member_from_pod(pod: Json) -> Member:
    ready = is_condition_true(pod, "Ready")
    state = "serving" if ready else "starting"
    return Member(name=name_of(pod), role="primary", ready=ready, state=state)
