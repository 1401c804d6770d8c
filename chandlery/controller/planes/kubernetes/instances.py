"""Applies, observes and removes the copies of an engine, for all parts of its driver."""

from dataclasses import replace

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.adapters.s3 import ObjectStoreError
from chandlery.contract.meta import Json
from chandlery.controller.planes.interface import DriverError, Engine
from chandlery.controller.planes.kubernetes import backup_locations, network, objects
from chandlery.controller.planes.kubernetes.applier import WorkloadApplier
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects
from chandlery.controller.planes.kubernetes.operators import operators_with_namespaces
from chandlery.controller.planes.kubernetes.plane_context import PlaneContext
from chandlery.controller.planes.kubernetes.reconcile_context import (
    ReconcileContext,
    list_volume_claims,
)
from chandlery.controller.planes.kubernetes.workload import ObservedState, Workload


class InstanceManager:
    def __init__(self, workload: Workload, plane_context: PlaneContext) -> None:
        self.workload, self.plane_context = workload, plane_context
        self.cluster = plane_context.cluster
        self.applier = WorkloadApplier(self.cluster, workload.kinds)

    def new_context(self, engine: Engine) -> ReconcileContext:
        return ReconcileContext(self.cluster, self.plane_context.settings, self.workload, engine)

    def apply_and_observe(
        self, context: ReconcileContext, instance: InstanceSpec
    ) -> tuple[ObservedState, str]:
        """Saves the state and applies the instance, unless it returns an ownership conflict."""
        engine, live = context.engine, context.live
        # Applied again, it would start empty, or from an old backup.
        if instance.is_serving and engine.provisioned and not context.has_data(instance):
            raise DriverError("The engine's volumes are missing from the cluster.")
        instance = context.ensure_certificate(instance)
        # Callers change the state and rely on this to store it, before any object reflects it.
        context.state_store.save()
        wanted = self._desired_manifests(instance, live)
        if engine.reclaiming:
            self.applier.reclaim(live, wanted)
        conflict = self.applier.find_ownership_conflict(live, wanted)
        if not (conflict or engine.frozen):
            self.applier.apply(live, wanted)
            self.applier.prune(live, instance.name, wanted)
        observed = self.workload.observe(instance, live)
        if conflict or engine.frozen:
            observed = replace(observed, logins_applied=False)
        return observed, conflict

    def _desired_manifests(self, instance: InstanceSpec, live: LiveObjects) -> list[Json]:
        keys = {
            "ca.crt": instance.engine.secrets["ca.crt"],
            "tls.crt": instance.tls.certificate,
            "tls.key": instance.tls.key,
        }
        labels = self.workload.tls_secret_labels
        operators = operators_with_namespaces(self.workload, instance.plane_settings)
        trusted = [namespace for _, namespace in operators]
        return [
            objects.build_secret(instance, instance.tls_secret, keys, labels, "kubernetes.io/tls"),
            network.build_policy(instance, self.workload.ports, trusted),
            *self.workload.manifests_to_apply(instance, live),
        ]

    def drop_copy(self, context: ReconcileContext, data_id: str) -> bool:
        copies = context.state.copies
        if data_id not in copies:
            return True
        name = copies[data_id].name
        # Before and after an upgrade in place, the two copies share their objects.
        shared = sum(copy.name == name for copy in copies.values()) > 1
        if not shared and not (
            self.applier.remove_parts(context.live, name.__eq__)
            and self.remove_volumes(context.live, name)
        ):
            return False
        del copies[data_id]
        context.state_store.save()
        return True

    def remove_volumes(self, live: LiveObjects, *names: str) -> bool:
        claims = [
            claim for name in names for claim in list_volume_claims(live, self.workload, name)
        ]
        for claim in claims:
            self.applier.delete(VOLUME_CLAIM, claim)
        return not claims

    def check_backup_store(self, engine: Engine) -> str | None:
        def probe() -> str | None:
            family, settings = self.workload.blueprint.family, self.plane_context.settings
            try:
                backup_locations.refresh_location(self.cluster, engine, family, settings)
                if location := backup_locations.get_location(self.cluster, engine.id):
                    location.bucket.write(f"{location.store.root}/probe", b"")
            except (DriverError, ObjectStoreError) as error:
                return str(error)
            return None

        return self.plane_context.cached(engine.id, probe) if engine.plan.backup.enabled else None
