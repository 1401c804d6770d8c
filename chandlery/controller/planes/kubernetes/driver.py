"""Runs any family that describes itself as a `Workload`, on the Kubernetes plane."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from chandlery.adapters import pki
from chandlery.adapters.kube.builtin import POD
from chandlery.adapters.kube.errors import KubeError
from chandlery.adapters.prometheus import PrometheusClient
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds.common import Capability, OperationType
from chandlery.contract.kinds.service_status import ServiceCredential, ServiceEndpoint
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.contract.telemetry import ChartPeriod, Metrics
from chandlery.controller import passwords
from chandlery.controller.planes.failures import MemberFailure, diagnose_log
from chandlery.controller.planes.interface import (
    Driver,
    DriverError,
    Engine,
    EngineId,
    InspectionResult,
    MetricReading,
    Observation,
)
from chandlery.controller.planes.kubernetes import failures, prometheus_metrics
from chandlery.controller.planes.kubernetes.archive import (
    KubernetesArchive,
    KubernetesBackupCleanup,
)
from chandlery.controller.planes.kubernetes.backups import (
    KubernetesBackups,
    KubernetesBackupSchedule,
)
from chandlery.controller.planes.kubernetes.custom_operations import KubernetesCustomOperations
from chandlery.controller.planes.kubernetes.driver_state import DRILL_DATA_ID, StateStore
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec, engine_name_prefix
from chandlery.controller.planes.kubernetes.instances import InstanceManager
from chandlery.controller.planes.kubernetes.live_objects import (
    LiveObjects,
    describe_pod_problem,
    is_condition_true,
    is_terminating,
    name_of,
)
from chandlery.controller.planes.kubernetes.logins import KubernetesLogins
from chandlery.controller.planes.kubernetes.observation import build_observation
from chandlery.controller.planes.kubernetes.operators import (
    check_operator,
    operators_with_namespaces,
)
from chandlery.controller.planes.kubernetes.plane_context import PlaneContext
from chandlery.controller.planes.kubernetes.reconcile_context import ReconcileContext
from chandlery.controller.planes.kubernetes.workload import (
    ObservedState,
    SupportsArchive,
    SupportsBackupSchedule,
    SupportsSwitchover,
    Workload,
)

_MAX_LOG_LINES = 5000
_CRASH_LOG_LINES = 40


class KubernetesDriver(Driver):
    backups: KubernetesBackups

    def __init__(self, workload: Workload, plane_context: PlaneContext) -> None:
        self._workload, self._plane_context = workload, plane_context
        self._instances = instances = InstanceManager(workload, plane_context)
        self._cluster, self._applier = instances.cluster, instances.applier
        # The controller connects to no engine here, so for most only their metrics can tell.
        self._engines_at_connection_limit: set[EngineId] = set()
        self.blueprint, self.version_series = workload.blueprint, workload.version_series
        self.max_members = workload.max_members

        if isinstance(workload, SupportsArchive):
            self.archive = KubernetesArchive(instances, workload)
        self.logins = logins = KubernetesLogins(instances)
        self.backups = KubernetesBackups(instances, self.archive)
        self.backup_cleanup = KubernetesBackupCleanup(instances)
        self.metric_history = self
        if isinstance(workload, SupportsBackupSchedule):
            self.backup_schedule = KubernetesBackupSchedule(instances, workload)
        if isinstance(workload, SupportsSwitchover):
            self.switchover = KubernetesSwitchover(instances, workload)
        if handler := workload.custom_operations:
            self.custom_operations = KubernetesCustomOperations(instances, handler)
        if workload.break_glass_login:
            self.break_glass = logins
        if workload.blueprint.operation(OperationType.MAJOR_UPGRADE):
            self.major_upgrade = self.backups

    @property
    def missing_dependency(self) -> str | None:
        plane = self._plane_context
        for operator, namespace in operators_with_namespaces(self._workload, plane.settings):
            check = partial(check_operator, self._cluster, operator, namespace)
            if problem := plane.cached(operator.title, check):
                return problem
        return None

    @property
    def capabilities(self) -> Sequence[Capability]:
        return self._workload.capabilities

    def settings_problem(self, engine: Engine) -> str | None:
        return self._workload.settings_problem(engine)

    def connection_values(
        self, engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        return self._workload.connection_values(engine, credential, endpoint)

    def generate_secrets(self, name: str) -> dict[str, str]:
        authority = pki.create_ca(f"Chandlery {name}")
        roles = (*self._workload.roles, *self._workload.internal_roles)
        secrets = {passwords.secret_key(role): passwords.generate() for role in roles}
        return secrets | {"ca.crt": authority.certificate, "ca.key": authority.key}

    def converge(self, engine: Engine) -> Observation:
        store_problem = self._instances.check_backup_store(engine)
        context, data_id = self._instances.new_context(engine), engine.configuration.data_id
        if not engine.provisioned and (refused := self._workload.settings_problem(engine)):
            raise DriverError(refused)
        if (engine.provisioned or data_id) and data_id not in context.state.copies:
            raise DriverError("The engine's state Secret is missing from the cluster.")
        context.get_or_add_copy(data_id).upgrade_to = ""
        instance = context.serving_instance()
        observed, conflict = self._instances.apply_and_observe(context, instance)
        if not (conflict or engine.frozen):
            self._applier.retry_failed_jobs(context.live, instance.name)
            self._drop_earlier_copies(context)
            if observed.pending_message and engine.provisioned:
                self._unblock_rollout(context.live, instance, observed)
        if not (observed.pending_message or observed.logins_applied or engine.provisioned):
            observed = replace(observed, pending_message="Creating logins.")
        if conflict and not engine.provisioned:
            observed = replace(observed, pending_message=f"The engine's {conflict}.")
        return replace(
            build_observation(self._workload, instance, observed),
            archive_problem=store_problem or observed.archive_problem,
            ownership_conflict=conflict,
            at_connection_limit=observed.at_connection_limit
            or engine.id in self._engines_at_connection_limit,
            member_failure=self._find_member_failure(context.live, observed),
        )

    def _find_member_failure(
        self, live: LiveObjects, observed: ObservedState
    ) -> MemberFailure | None:
        for pod in _unready_pods(live, observed):
            if failure := failures.diagnose_pod(pod, partial(self._read_crash_log, pod)):
                # An operator may have found the cause of a crash that logged nothing.
                if failure.reason is Reason.START_FAILED:
                    return diagnose_log(name_of(pod), observed.pending_message) or failure
                return failure
        return None

    def _read_crash_log(self, pod: Json, container: str) -> str:
        def read() -> str:
            with suppress(KubeError):  # Its node may be out of reach.
                log = self._cluster.read_pod_log(name, namespace, container, _CRASH_LOG_LINES)
                return self._workload.format_log(log)
            return ""

        name, namespace = name_of(pod), pod["metadata"]["namespace"]
        return self._plane_context.cached((pod["metadata"]["uid"], container), read)

    def _unblock_rollout(
        self, live: LiveObjects, instance: InstanceSpec, observed: ObservedState
    ) -> None:
        """Does what StatefulSets and operators put off until every member is ready.

        Otherwise a new size would never reach the member that is down for lack of it.
        """
        if instance.engine.plan.capacity.storage_allocation_mode == "Volume":
            for claim in self._workload.volume_claims_to_expand(instance, live):
                self._applier.expand_volume(claim, instance.configuration.storage)
        for pod in _unready_pods(live, observed):
            outdated = failures.has_outdated_revision(pod, live)
            if outdated is None:
                outdated = self._workload.is_pod_outdated(instance, live, pod)
            if outdated and (describe_pod_problem(pod) or failures.diagnose_pod(pod, lambda _: "")):
                self._applier.delete(POD, pod)

    def _drop_earlier_copies(self, context: ReconcileContext) -> None:
        keys = [key for key in context.state.copies if key != DRILL_DATA_ID]
        for key in keys[: keys.index(context.engine.configuration.data_id)]:
            self._instances.drop_copy(context, key)

    def inspect(self, engine: Engine) -> InspectionResult | None:
        context = self._instances.new_context(engine)
        data_ids = [key for key in context.state.copies if key != DRILL_DATA_ID]
        if not data_ids:
            return None
        data_id = data_ids[-1]
        fixed = self._workload.read_login_parameters(context.build_instance(data_id), context.live)
        configuration = engine.configuration.model_copy(
            update={"data_id": data_id, "parameters": engine.configuration.parameters | fixed}
        )
        context = self._instances.new_context(replace(engine, configuration=configuration))
        observation = build_observation(self._workload, context.serving_instance(), ObservedState())
        return InspectionResult(configuration, observation.credentials)

    def renew_privileges(self, engine: Engine) -> bool:
        context = self._instances.new_context(engine)
        wanted = self._workload.build_privilege_manifests(context.serving_instance())
        self._applier.patch_differences(context.live, [], wanted)
        return True

    def read_metrics(self, engine: Engine) -> dict[str, MetricReading]:
        readings = {}
        if url := self._plane_context.settings.prometheus_url:
            instance = self._instances.new_context(engine).serving_instance()
            with suppress(ChandleryError):
                client = PrometheusClient(url)
                readings = prometheus_metrics.query_current(client, self._workload, instance)
        used, reserved = readings.get("connections"), self._workload.reserved_connections
        if used and used.limit and max(used.by_member.values()) + reserved >= used.limit:
            self._engines_at_connection_limit.add(engine.id)
        else:
            self._engines_at_connection_limit.discard(engine.id)
        return readings

    def read_metric_history(self, engine: Engine, period: ChartPeriod) -> Metrics | None:
        if url := self._plane_context.settings.prometheus_url:
            instance = self._instances.new_context(engine).serving_instance()
            client = PrometheusClient(url)
            return prometheus_metrics.query_history(client, self._workload, instance, period)
        return None

    def read_log(self, engine: Engine, member: str) -> str:
        namespace = LiveObjects(self._cluster, engine.id).namespace
        container = self._workload.main_container
        log = self._cluster.read_pod_log(member, namespace, container, _MAX_LOG_LINES)
        return self._workload.format_log(log)

    def remove(self, engine: EngineId) -> bool:
        state_store, live = StateStore(self._cluster, engine), LiveObjects(self._cluster, engine)
        names = {copy.name for copy in state_store.state.copies.values()}
        for api in self._workload.kinds_finalized_by_engine:
            for item in filter(is_terminating, live.all(api)):
                self._applier.remove_finalizers(api, item)
        removed = self._applier.remove_parts(live, lambda _: True)
        if not (removed and self._instances.remove_volumes(live, *names)):
            return False
        for api, labels in self._workload.leftover_selectors(engine_name_prefix(engine)).items():
            for item in live.all(api, labels):
                self._applier.remove_finalizers(api, item)
                self._applier.delete(api, item)
        state_store.remove()
        self._engines_at_connection_limit.discard(engine)
        return True


class KubernetesSwitchover:
    def __init__(self, instances: InstanceManager, workload: SupportsSwitchover) -> None:
        self._instances, self._workload = instances, workload

    def move_primary(self, engine: Engine, old: str, new: str, *, force: bool) -> None:
        context = self._instances.new_context(engine)
        instance = context.serving_instance()
        if promotion := self._workload.build_promotion_patch(instance, context.live, new):
            api, status = promotion
            version = context.live.get(api, instance.name)["metadata"]["resourceVersion"]
            changes = {"metadata": {"resourceVersion": version}, "status": status}
            self._instances.cluster.patch(
                api, instance.name, instance.namespace, changes, subresource="status"
            )


def _unready_pods(live: LiveObjects, observed: ObservedState) -> list[Json]:
    pods = (live.get(POD, member.name) for member in observed.members if not member.ready)
    present = (pod for pod in pods if pod and not is_terminating(pod))
    return [pod for pod in present if not is_condition_true(pod, "Ready")]
