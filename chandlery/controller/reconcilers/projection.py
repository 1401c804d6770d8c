"""Keeps each binding's Secret in the workload that it names, and in no other.

A binding records its workload, and takes a finalizer, before the workload is changed. Each change
is one write, over the version that was read.
"""

from chandlery.adapters.kube.builtin import DEPLOYMENT, STATEFUL_SET, get_labels
from chandlery.adapters.kube.errors import ConflictError, KubeError, NotFoundError
from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.kinds import ServiceBinding
from chandlery.contract.kinds.workload import WorkloadRef
from chandlery.contract.meta import ApiType, Json, get_path
from chandlery.contract.names import PROJECTION_FINALIZER, Annotation, Label
from chandlery.contract.reasons import Reason
from chandlery.controller.cache import ObjectKey, reconcile_key
from chandlery.controller.context import ControllerContext
from chandlery.controller.reconcilers import pod_templates

WORKLOAD_TYPES = (DEPLOYMENT, STATEFUL_SET)
BINDABLE_SELECTOR = f"{Label.BINDABLE}=true"
_WORKLOAD_TYPE_BY_KIND = {api.kind: api for api in WORKLOAD_TYPES}


def converge(context: ControllerContext, binding: ServiceBinding, secret: Json | None) -> None:
    """Projects the Secret into the binding's workload.

    Raises `RefusedError` if the workload cannot take it. An earlier projection then stays.
    """
    wanted = binding.spec.workload
    if secret is None or wanted is None:
        remove(context, binding)
        return
    if binding.status.workload not in (None, wanted.ref):
        remove(context, binding)
    api = _WORKLOAD_TYPE_BY_KIND[wanted.kind]
    workload = context.store.cluster.find(api, wanted.name, binding.namespace)
    if workload is None:
        remove(context, binding)
        raise refusal(Reason.WORKLOAD_NOT_FOUND, f"The project has no {wanted} yet.")
    if get_labels(workload).get(Label.BINDABLE) != "true":
        remove(context, binding)
        message = f"The {wanted} takes no bindings until its owner labels it {BINDABLE_SELECTOR}."
        raise refusal(Reason.WORKLOAD_NOT_BINDABLE, message)
    template, metadata = workload["spec"]["template"], secret["metadata"]
    missing = pod_templates.missing_containers(template, wanted)
    if not missing or set(missing) != set(wanted.containers or ()):
        delivered = pod_templates.DeliveredSecret(
            metadata["name"], secret.get("data", {}), metadata["resourceVersion"]
        )
        changed = pod_templates.with_binding(template, binding.name, wanted, delivered)
        context.store.add_finalizer(binding, PROJECTION_FINALIZER)
        _record_workload(context, binding, wanted.ref)
        _patch_pod_template(context, api, workload, changed)
    if missing:
        message = f"The {wanted} has no container {' or '.join(missing)}."
        raise refusal(Reason.CONTAINER_NOT_FOUND, message)


def remove(context: ControllerContext, binding: ServiceBinding) -> None:
    """Removes the projection. If the workload refuses the patch, its own reconciler retries."""
    if before := binding.status.workload:
        api, left_behind = _WORKLOAD_TYPE_BY_KIND[before.kind], False
        if workload := context.store.cluster.find(api, before.name, binding.namespace):
            changed = pod_templates.without_binding(workload["spec"]["template"], binding.name)
            try:
                _patch_pod_template(context, api, workload, changed)
            except RefusedError:
                left_behind = True
        _record_workload(context, binding, None)
        if left_behind:
            context.notify_changed(api, ObjectKey(binding.namespace, before.name))
    context.store.remove_finalizer(binding, PROJECTION_FINALIZER)


def finalize_deleted_bindings(context: ControllerContext, key: ObjectKey) -> None:
    """Removes deleted bindings' projections, even if their service's plane is another or gone."""
    for binding in context.store.list_by_key(ServiceBinding, key):
        if binding.deleting:
            remove(context, binding)


def reconcile_deployment(context: ControllerContext, key: ObjectKey) -> None:
    _reconcile_workload(context, DEPLOYMENT, key)


def reconcile_stateful_set(context: ControllerContext, key: ObjectKey) -> None:
    _reconcile_workload(context, STATEFUL_SET, key)


def _reconcile_workload(context: ControllerContext, api: ApiType, key: ObjectKey) -> None:
    """Enqueues the workload's bindings, and removes any that a rollback or export brought back."""
    ref = WorkloadRef.model_validate({"kind": api.kind, "name": key.name})
    for manifest in context.store.list_raw(ServiceBinding.API):
        workload_name = get_path(manifest, "spec.workload.name")
        if ObjectKey(manifest["metadata"]["namespace"], workload_name) == key:
            context.notify_changed(ServiceBinding.API, reconcile_key(manifest))
    if (workload := context.store.cluster.find(api, key.name, key.namespace)) is None:
        return
    template = workload["spec"]["template"]
    for name in pod_templates.projected_bindings(template):
        binding = context.store.get_live(ServiceBinding, name, key.namespace)
        if binding is None or binding.status.workload != ref:
            template = pod_templates.without_binding(template, name)
    _patch_pod_template(context, api, workload, template)


def _record_workload(
    context: ControllerContext, binding: ServiceBinding, workload: WorkloadRef | None
) -> None:
    if binding.status.workload != workload:
        binding.status.workload = workload
        context.store.save_status(binding, binding.status)


def _patch_pod_template(
    context: ControllerContext, api: ApiType, workload: Json, template: Json
) -> None:
    if template == workload["spec"]["template"]:
        return
    metadata, annotations = workload["metadata"], template["metadata"].get("annotations", {})
    patch = {
        "metadata": {"annotations": {Annotation.BINDINGS: annotations.get(Annotation.BINDINGS)}},
        "spec": {
            key: template["spec"].get(key) for key in ("volumes", "initContainers", "containers")
        },
    }
    changes = {
        "metadata": {"resourceVersion": metadata["resourceVersion"]},
        "spec": {"template": patch},
    }
    try:
        context.store.cluster.patch(api, metadata["name"], metadata["namespace"], changes)
    except (ConflictError, NotFoundError):
        raise
    except KubeError as error:
        message = f"The {api.kind} {metadata['name']} could not be changed: {error}"
        raise refusal(Reason.PROJECTION_REFUSED, message) from error
