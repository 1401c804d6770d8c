"""Keeps each binding's Secret in the workload that it names, and in no other.

A binding records its workload, and takes a finalizer, before the workload is changed. Each change
is one write, over the version that was read.
"""

from chandlery.adapters.kube.builtin import DEPLOYMENT, STATEFUL_SET, labels_of
from chandlery.adapters.kube.errors import Conflict, KubeError, NotFound
from chandlery.contract.errors import Refused, refusal
from chandlery.contract.kinds import ServiceBinding
from chandlery.contract.kinds.workload import WorkloadRef
from chandlery.contract.meta import ApiType, Json, value_at
from chandlery.contract.names import PROJECTION_FINALIZER, Annotation, Label
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import projection
from chandlery.controller.cache import Key, key_of
from chandlery.controller.context import Context

WORKLOADS = (DEPLOYMENT, STATEFUL_SET)
SELECTOR = f"{Label.BINDABLE}=true"
_BY_KIND = {api.kind: api for api in WORKLOADS}


def converge(context: Context, binding: ServiceBinding, secret: Json | None) -> None:
    """Raises `Refused` if the workload cannot have it. What it had before then stays."""
    wanted = binding.spec.workload
    if secret is None or wanted is None:
        remove(context, binding)
        return
    if binding.status.workload not in (None, wanted.ref):
        remove(context, binding)
    api = _BY_KIND[wanted.kind]
    workload = context.store.cluster.find(api, wanted.name, binding.namespace)
    if workload is None:
        remove(context, binding)
        raise refusal(Reason.WORKLOAD_NOT_FOUND, f"The project has no {wanted} yet.")
    if labels_of(workload).get(Label.BINDABLE) != "true":
        remove(context, binding)
        message = f"The {wanted} takes no bindings until its owner labels it {SELECTOR}."
        raise refusal(Reason.WORKLOAD_NOT_BINDABLE, message)
    template, about = workload["spec"]["template"], secret["metadata"]
    missing = projection.missing_containers(template, wanted)
    if not missing or set(missing) != set(wanted.containers or ()):
        delivered = projection.DeliveredSecret(
            about["name"], secret.get("data", {}), about["resourceVersion"]
        )
        changed = projection.with_binding(template, binding.name, wanted, delivered)
        context.store.add_finalizer(binding, PROJECTION_FINALIZER)
        _record(context, binding, wanted.ref)
        _write(context, api, workload, changed)
    if missing:
        message = f"The {wanted} has no container {' or '.join(missing)}."
        raise refusal(Reason.CONTAINER_NOT_FOUND, message)


def remove(context: Context, binding: ServiceBinding) -> None:
    """A workload that will not be changed holds no binding back: its own turn goes on trying."""
    if before := binding.status.workload:
        api, left_behind = _BY_KIND[before.kind], False
        if workload := context.store.cluster.find(api, before.name, binding.namespace):
            changed = projection.without_binding(workload["spec"]["template"], binding.name)
            try:
                _write(context, api, workload, changed)
            except Refused:
                left_behind = True
        _record(context, binding, None)
        if left_behind:
            context.notify_changed(api, Key(binding.namespace, before.name))
    context.store.remove_finalizer(binding, PROJECTION_FINALIZER)


def release_deleted(context: Context, key: Key) -> None:
    """Whichever plane runs the service, and whether or not that plane is still there."""
    for binding in context.store.list_by_key(ServiceBinding, key):
        if binding.deleting:
            remove(context, binding)


def review_deployment(context: Context, key: Key) -> None:
    _review_workload(context, DEPLOYMENT, key)


def review_stateful_set(context: Context, key: Key) -> None:
    _review_workload(context, STATEFUL_SET, key)


def _review_workload(context: Context, api: ApiType, key: Key) -> None:
    """Wakes its bindings, and takes out any that a rollback or an old export has brought back."""
    ref = WorkloadRef.model_validate({"kind": api.kind, "name": key.name})
    for manifest in context.store.list_raw(ServiceBinding.API):
        named = value_at(manifest, "spec.workload.name")
        if Key(manifest["metadata"]["namespace"], named) == key:
            context.notify_changed(ServiceBinding.API, key_of(manifest))
    if (workload := context.store.cluster.find(api, key.name, key.namespace)) is None:
        return
    template = workload["spec"]["template"]
    for name in projection.bindings_in(template):
        binding = context.store.get_live(ServiceBinding, name, key.namespace)
        if binding is None or binding.status.workload != ref:
            template = projection.without_binding(template, name)
    _write(context, api, workload, template)


def _record(context: Context, binding: ServiceBinding, workload: WorkloadRef | None) -> None:
    if binding.status.workload != workload:
        binding.status.workload = workload
        context.store.save_status(binding, binding.status)


def _write(context: Context, api: ApiType, workload: Json, template: Json) -> None:
    if template == workload["spec"]["template"]:
        return
    about, notes = workload["metadata"], template["metadata"].get("annotations", {})
    ours = {
        "metadata": {"annotations": {Annotation.BINDINGS: notes.get(Annotation.BINDINGS)}},
        "spec": {
            key: template["spec"].get(key) for key in ("volumes", "initContainers", "containers")
        },
    }
    changes = {
        "metadata": {"resourceVersion": about["resourceVersion"]},
        "spec": {"template": ours},
    }
    try:
        context.store.cluster.patch(api, about["name"], about["namespace"], changes)
    except (Conflict, NotFound):
        raise
    except KubeError as error:
        message = f"The {api.kind} {about['name']} could not be changed: {error}"
        raise refusal(Reason.PROJECTION_REFUSED, message) from error
