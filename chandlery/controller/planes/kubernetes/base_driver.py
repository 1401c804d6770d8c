"""Keeps an engine's objects as its workload wants them, and reports what came of that."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from chandlery.adapters import pki
from chandlery.adapters.kube.builtin import POD, VOLUME_CLAIM
from chandlery.adapters.kube.errors import KubeError
from chandlery.adapters.prometheus import PrometheusClient
from chandlery.adapters.s3 import ObjectStoreError
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds.service_status import (
    Address,
    EndpointTls,
    ProbeResult,
    ServiceEndpoint,
)
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.contract.telemetry import ChartPeriod, Metrics
from chandlery.controller import passwords
from chandlery.controller.planes.failures import MemberFailure, diagnose_log
from chandlery.controller.planes.interface import (
    DriverError,
    Engine,
    EngineId,
    MetricReading,
    Observation,
)
from chandlery.controller.planes.kubernetes import (
    backup_locations,
    failures,
    network,
    objects,
    prometheus_metrics,
)
from chandlery.controller.planes.kubernetes.applier import WorkloadApplier
from chandlery.controller.planes.kubernetes.driver_state import DRILL_DATA_ID, StateStore
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec, engine_name_prefix
from chandlery.controller.planes.kubernetes.live_objects import (
    LiveObjects,
    describe_pod_problem,
    is_condition_true,
    is_terminating,
    name_of,
)
from chandlery.controller.planes.kubernetes.operators import (
    check_operator,
    operators_with_namespaces,
)
from chandlery.controller.planes.kubernetes.plane_context import PlaneContext
from chandlery.controller.planes.kubernetes.reconcile_context import (
    ReconcileContext,
    list_volume_claims,
)
from chandlery.controller.planes.kubernetes.workload import ObservedState, Workload

_MAX_LOG_LINES = 5000
_CRASH_LOG_LINES = 40


class KubernetesBaseDriver:
    def __init__(self, workload: Workload, around: PlaneContext) -> None:
        self._workload, self._plane_context, self._cluster = workload, around, around.cluster
        self._applier = WorkloadApplier(around.cluster, workload.kinds)
        self.blueprint, self.version_series = workload.blueprint, workload.version_series
        self.max_members, self.capabilities = workload.max_members, workload.capabilities
        self.connection_values, self.settings_problem = (
            workload.connection_values,
            workload.settings_problem,
        )
        # The controller connects to no engine here, so for most only their metrics can tell.
        self._engines_at_connection_limit: set[EngineId] = set()

    @property
    def missing_dependency(self) -> str | None:
        problems = (
            self._plane_context.cached(
                each.title, partial(check_operator, self._cluster, each, namespace)
            )
            for each, namespace in operators_with_namespaces(
                self._workload, self._plane_context.settings
            )
        )
        return next(filter(None, problems), None)

    def resolve_release(self, version: str) -> str:
        return version

    def ensure_release(self, release: str) -> bool:
        """Nodes pull their own images."""
        return True

    def generate_secrets(self, name: str) -> dict[str, str]:
        authority = pki.create_ca(f"Chandlery {name}")
        roles = (*self._workload.roles, *self._workload.internal_roles)
        own = {passwords.secret_key(role): passwords.generate() for role in roles}
        return own | {"ca.crt": authority.certificate, "ca.key": authority.key}

    def converge(self, engine: Engine) -> Observation:
        store_problem = self._check_backup_store(engine)
        visit, data_id = self._new_context(engine), engine.configuration.data_id
        if not engine.provisioned and (refused := self._workload.settings_problem(engine)):
            raise DriverError(refused)
        if (engine.provisioned or data_id) and data_id not in visit.state.copies:
            raise DriverError("The engine's notes are missing from the cluster.")
        visit.get_or_add_copy(data_id).upgrade_to = ""
        site = visit.serving_instance()
        sight, claim = self._apply_and_observe(visit, site)
        if not (claim or engine.frozen):
            self._applier.retry_failed_jobs(visit.live, site.name)
            self._drop_earlier_copies(visit)
            if sight.pending_message and engine.provisioned:
                self._unblock_rollout(visit.live, site, sight)
        if not (sight.pending_message or sight.logins_applied or engine.provisioned):
            sight = replace(sight, pending_message="Making its logins.")
        if claim and not engine.provisioned:
            sight = replace(sight, pending_message=f"Its {claim}.")
        observed = self._build_observation(site, sight)
        return replace(
            observed,
            archive_problem=store_problem or sight.archive_problem,
            ownership_conflict=claim,
            member_failure=self._find_member_failure(visit.live, sight),
        )

    def _find_member_failure(self, live: LiveObjects, sight: ObservedState) -> MemberFailure | None:
        for pod in _unready_pods(live, sight):
            if found := failures.diagnose_pod(pod, partial(self._read_crash_log, pod)):
                # An operator may have found the cause of a crash that leaves no words of its own.
                unexplained = found.reason is Reason.START_FAILED
                return (unexplained and diagnose_log(name_of(pod), sight.pending_message)) or found
        return None

    def _read_crash_log(self, pod: Json, container: str) -> str:
        def read() -> str:
            with suppress(KubeError):  # Its node may be out of reach.
                log = self._cluster.read_pod_log(
                    name_of(pod), namespace, container, _CRASH_LOG_LINES
                )
                return self._workload.format_log(log)
            return ""

        namespace = pod["metadata"]["namespace"]
        return self._plane_context.cached((pod["metadata"]["uid"], container), read)

    def _unblock_rollout(self, live: LiveObjects, site: InstanceSpec, sight: ObservedState) -> None:
        """Does what StatefulSets and operators put off until every member is ready.

        Otherwise a new size would never reach the member that is down for lack of it.
        """
        if site.engine.plan.capacity.storage_allocation_mode == "Volume":
            for claim in self._workload.volume_claims_to_expand(site, live):
                self._applier.expand_volume(claim, site.configuration.storage)
        for pod in _unready_pods(live, sight):
            outdated = failures.has_outdated_revision(pod, live)
            if outdated is None:
                outdated = self._workload.is_pod_outdated(site, live, pod)
            if outdated and (describe_pod_problem(pod) or failures.diagnose_pod(pod, lambda _: "")):
                self._applier.delete(POD, pod)

    def remove(self, engine: EngineId) -> bool:
        notebook, live = StateStore(self._cluster, engine), LiveObjects(self._cluster, engine)
        names = {each.name for each in notebook.state.copies.values()}
        for api in self._workload.kinds_finalized_by_engine:
            for each in filter(is_terminating, live.all(api)):
                self._applier.remove_finalizers(api, each)
        if not (
            self._applier.remove_parts(live, lambda _: True) and self._remove_volumes(live, *names)
        ):
            return False
        for api, labels in self._workload.leftover_selectors(engine_name_prefix(engine)).items():
            for each in live.all(api, labels):
                self._applier.remove_finalizers(api, each)
                self._applier.delete(api, each)
        notebook.remove()
        self._engines_at_connection_limit.discard(engine)
        return True

    def read_metrics(self, engine: Engine) -> dict[str, MetricReading]:
        readings = {}
        if url := self._plane_context.settings.prometheus_url:
            site = self._new_context(engine).serving_instance()
            with suppress(ChandleryError):
                readings = prometheus_metrics.query_current(
                    PrometheusClient(url), self._workload, site
                )
        used, reserved = readings.get("connections"), self._workload.reserved_connections
        if used and used.limit and max(used.by_member.values()) + reserved >= used.limit:
            self._engines_at_connection_limit.add(engine.id)
        else:
            self._engines_at_connection_limit.discard(engine.id)
        return readings

    def read_metric_history(self, engine: Engine, period: ChartPeriod) -> Metrics | None:
        if url := self._plane_context.settings.prometheus_url:
            site = self._new_context(engine).serving_instance()
            return prometheus_metrics.query_history(
                PrometheusClient(url), self._workload, site, period
            )
        return None

    def read_log(self, engine: Engine, member: str) -> str:
        namespace, container = (
            LiveObjects(self._cluster, engine.id).namespace,
            self._workload.main_container,
        )
        return self._workload.format_log(
            self._cluster.read_pod_log(member, namespace, container, _MAX_LOG_LINES)
        )

    def _new_context(self, engine: Engine) -> ReconcileContext:
        return ReconcileContext(self._cluster, self._plane_context.settings, self._workload, engine)

    def _check_backup_store(self, engine: Engine) -> str | None:
        def probe() -> str | None:
            try:
                backup_locations.refresh_location(
                    self._cluster, engine, self.blueprint.family, self._plane_context.settings
                )
                if kept := backup_locations.get_location(self._cluster, engine.id):
                    kept.bucket.write(f"{kept.store.root}/probe", b"")
            except (DriverError, ObjectStoreError) as error:
                return str(error)
            return None

        return self._plane_context.cached(engine.id, probe) if engine.plan.backup.enabled else None

    def _desired_manifests(self, site: InstanceSpec, live: LiveObjects) -> list[Json]:
        keys = {
            "ca.crt": site.engine.secrets["ca.crt"],
            "tls.crt": site.tls.certificate,
            "tls.key": site.tls.key,
        }
        labels, trusted = (
            self._workload.tls_secret_labels,
            operators_with_namespaces(self._workload, site.plane_settings),
        )
        return [
            objects.build_secret(site, site.tls_secret, keys, labels, "kubernetes.io/tls"),
            network.build_policy(
                site, self._workload.ports, (namespace for _, namespace in trusted)
            ),
            *self._workload.manifests_to_apply(site, live),
        ]

    def _apply_and_observe(
        self, visit: ReconcileContext, site: InstanceSpec
    ) -> tuple[ObservedState, str]:
        """Also returns who else has laid claim to one of its objects. Then nothing is changed."""
        engine, live = visit.engine, visit.live
        # Applied again, it would start empty, or from an old backup.
        if site.is_serving and engine.provisioned and not visit.has_data(site):
            raise DriverError("The engine's volumes are missing from the cluster.")
        site = visit.ensure_certificate(site)
        wanted = self._desired_manifests(site, live)
        if engine.thawing:
            self._applier.reclaim(live, wanted)
        claim = self._applier.find_ownership_conflict(live, wanted)
        if not (claim or engine.frozen):
            self._applier.apply(live, wanted)
            self._applier.prune(live, site.name, wanted)
        sight = self._workload.observe(site, live)
        if claim or engine.frozen:
            sight = replace(sight, logins_applied=False)
        return sight, claim

    def _drop_earlier_copies(self, visit: ReconcileContext) -> None:
        keys = [each for each in visit.state.copies if each != DRILL_DATA_ID]
        for key in keys[: keys.index(visit.engine.configuration.data_id)]:
            self._drop_copy(visit, key)

    def _drop_copy(self, visit: ReconcileContext, data_id: str) -> bool:
        copies = visit.state.copies
        if data_id not in copies:
            return True
        name = copies[data_id].name
        # Before and after an upgrade in place, it is the same objects.
        shared = sum(each.name == name for each in copies.values()) > 1
        if not shared and not (
            self._applier.remove_parts(visit.live, name.__eq__)
            and self._remove_volumes(visit.live, name)
        ):
            return False
        del copies[data_id]
        visit.state_store.save()
        return True

    def _remove_volumes(self, live: LiveObjects, *names: str) -> bool:
        claims = [each for name in names for each in list_volume_claims(live, self._workload, name)]
        for each in claims:
            self._applier.delete(VOLUME_CLAIM, each)
        return not claims

    def _build_observation(self, site: InstanceSpec, sight: ObservedState) -> Observation:
        engine, shape = site.engine, site.configuration
        own = [
            passwords.read_credential(engine.secrets, each.role, each.username)
            for each in site.logins
            if each.role in self._workload.roles
        ]
        for each in own:
            each.default_endpoint = self._workload.default_endpoint(site, each.role)
        credentials = own + passwords.list_added_logins(engine.secrets)
        for each in credentials:
            each.username = self._workload.client_username(site, each.username)
        primaries = [each.name for each in sight.members if each.ready and each.role == "primary"]
        details = {
            "database": shape.parameters.get("database"),
            "readyInstances": str(sum(each.ready for each in sight.members)),
            "engineUID": shape.data_id or engine.id.uid,
            "hibernated": str(shape.hibernated).lower(),
            "storageClass": shape.storage_class,
            "currentPrimary": next(iter(primaries), None),
            "version": site.release if sight.serving and not sight.pending_message else None,
        }
        return Observation(
            list(sight.members),
            [self._build_endpoint(site, *each, sight.serving) for each in sight.endpoints.items()],
            credentials,
            {key: value for key, value in details.items() if value} | dict(sight.details),
            serving=sight.serving,
            pending_message=sight.failure or sight.pending_message,
            at_connection_limit=sight.at_connection_limit
            or engine.id in self._engines_at_connection_limit,
            unlogged_tables=sight.unlogged_tables,
        )

    def _build_endpoint(
        self, site: InstanceSpec, name: str, address: Address, serving: bool
    ) -> ServiceEndpoint:
        inner, project = address.host.endswith(site.service_host("")), site.engine.id.namespace
        found = "Its pods pass their readiness probes." if serving else "No pod is ready."
        authority = site.engine.secrets["ca.crt"]
        return ServiceEndpoint(
            name=name,
            addresses=[address],
            reachable_from=f"pods in {project}" if inner else "outside the cluster",
            tls=EndpointTls(
                negotiation="direct" if name == "gateway" else self._workload.tls_negotiation,
                ca_certificate=authority,
            ),
            verification="Reported" if serving else "Unverified",
            last_probe=ProbeResult(message=found),
        )


def _unready_pods(live: LiveObjects, sight: ObservedState) -> list[Json]:
    pods = (live.get(POD, each.name) for each in sight.members if not each.ready)
    return [
        each
        for each in pods
        if each and not is_terminating(each) and not is_condition_true(each, "Ready")
    ]
