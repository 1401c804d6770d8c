"""Tests a plan as a tenant would: a row must survive a backup and a restore.

In a family that has no backups, the row must survive a password rotation.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar
from uuid import uuid4

import yaml

from chandlery.adapters.kube.builtin import SECRET, secret_values
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import NotFoundError
from chandlery.cli.catalog.offering import get_offering_status
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ManagedService, ServiceBackup, ServiceBinding, ServiceOperation
from chandlery.contract.kinds.common import DeletionPolicy, OperationType
from chandlery.contract.kinds.operation import OperationPhase
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import Json, Resource
from chandlery.contract.names import Annotation
from chandlery.controller.families.registry import find_blueprint, import_marker_module

_Kind = TypeVar("_Kind", bound=Resource)
_POLL_SECONDS = 0.25
_ENGINE_DELETING_POLICIES = (DeletionPolicy.DELETE, DeletionPolicy.SNAPSHOT_AND_DELETE)
_REJECTION_CONDITIONS = (ServiceCondition.ACCEPTED, ServiceCondition.PLACED)
_RESTORE_OPERATIONS = (OperationType.BACKUP, OperationType.RESTORE_TO_NEW)
_ROTATION_OPERATIONS = (OperationType.ROTATE_CREDENTIALS,)
_COPIED_SPEC_FIELDS = ("planRef", "placement", "connectivity", "parameters")


class PlanQualification:
    def __init__(
        self, cluster: Cluster, project: str, plan: str, timeout: int, echo: Callable[[str], None]
    ) -> None:
        self._cluster, self._project = cluster, project
        self._timeout_seconds, self._print = timeout, echo
        offer = get_offering_status(cluster, project, plan)
        if offer is None or offer.class_ is None:
            raise ChandleryError(f"The project {project} is offered no plan {plan}.")
        if (blueprint := find_blueprint(offer.class_.family)) is None:
            raise ChandleryError(f"This release has no family {offer.class_.family}.")
        self._marker = import_marker_module(blueprint.family)
        backs_up = blueprint.operation(OperationType.BACKUP)
        self._operation_types = _RESTORE_OPERATIONS if backs_up else _ROTATION_OPERATIONS
        if not set(self._operation_types) <= {allowed.type for allowed in offer.operations}:
            raise ChandleryError(
                f"{plan} must allow {' and '.join(self._operation_types)} to be qualified."
            )
        policies = [
            policy for policy in _ENGINE_DELETING_POLICIES if policy in offer.deletion_policies
        ]
        if not policies:
            raise ChandleryError(f"{plan} allows only Retain, which would leave two engines.")
        self._deletion_policy, self._blueprint = policies[0], blueprint
        self._spec: Json = yaml.safe_load(offer.create_example)["spec"]
        self._source_name = f"qualify-{uuid4().hex[:6]}"
        self._copy_name = f"{self._source_name}-copy"

    def run(self) -> None:
        try:
            self._run_steps()
        except ChandleryError as failure:
            # A failure to clean up must not hide the cause.
            try:
                self._clean_up()
            except ChandleryError as cleanup_error:
                raise ChandleryError(f"{failure} {cleanup_error}") from failure
            raise
        except KeyboardInterrupt:
            self._clean_up()
            raise
        self._clean_up()

    def _run_steps(self) -> None:
        word = uuid4().hex
        with self._step(f"Create {self._source_name}"):
            self._create(ManagedService, self._source_name, self._spec)
            source = self._wait_for(ManagedService, self._source_name, _not_ready_reason)
        with self._step("Bind"):
            login = self._bind(self._source_name)
        with self._step("Write a row"):
            self._marker.write(login, word)
        restores = self._operation_types == _RESTORE_OPERATIONS
        if restores:
            with self._step("Back up"):
                name = self._run_operation(source, OperationType.BACKUP).status.result["backupName"]
            with self._step(f"Restore into {self._copy_name}"):
                self._restore(source, name)
        else:
            with self._step("Rotate the password"):
                self._run_operation(source, OperationType.ROTATE_CREDENTIALS)
        with self._step("Read the row"):
            login = self._bind(self._copy_name) if restores else self._read_credentials(source.name)
            if (rows := self._marker.read(login)) != [word]:
                holder = "The copy" if restores else "The service"
                raise ChandleryError(f"{holder} holds {rows}, but {word} was written.")

    def _bind(self, service: str) -> dict[str, str]:
        spec = {"serviceRef": {"name": service}, "role": self._blueprint.roles[0]}
        self._create(ServiceBinding, service, spec)
        self._wait_for(
            ServiceBinding, service, lambda binding: "" if binding.delivered else "No Secret."
        )
        return self._read_credentials(service)

    def _read_credentials(self, service: str) -> dict[str, str]:
        return secret_values(self._cluster.get(SECRET, service, self._project))

    def _restore(self, source: ManagedService, backup: str) -> None:
        assert source.status.effective_configuration is not None
        uid = self._cluster.get(ServiceBackup.API, backup, self._project)["metadata"]["uid"]
        target = {key: self._spec[key] for key in _COPIED_SPEC_FIELDS if key in self._spec} | {
            "name": self._copy_name,
            "engineVersion": source.status.effective_configuration.engine_version,
        }
        restore = {"backupRef": {"name": backup, "uid": uid}, "target": target}
        self._run_operation(source, OperationType.RESTORE_TO_NEW, restore=restore)

    def _run_operation(
        self, service: ManagedService, type_: OperationType, **fields: Json
    ) -> ServiceOperation:
        name = f"{service.name}-{type_.lower()}"
        spec = {"serviceRef": {"name": service.name}, "serviceUID": service.uid, "type": type_}
        # Whoever may approve operations has to sign their own.
        signed = {Annotation.REQUESTED_BY: self._cluster.whoami()}
        request = spec | {"idempotencyKey": name} | fields
        self._create(ServiceOperation, name, request, annotations=signed)
        operation = self._wait_for(
            ServiceOperation,
            name,
            lambda latest: "" if latest.awaits_decision else _unfinished_reason(latest),
        )
        if not operation.finished:
            self._print(f"{'':9}{name} waits for a provider's approval.")
        return self._wait_for(ServiceOperation, name, _unfinished_reason)

    def _clean_up(self) -> None:
        names = (self._copy_name, self._source_name)
        with self._step("Delete"):
            # A restore that still waits would make its copy after we have gone.
            for type_ in self._operation_types:
                self._cancel(f"{self._source_name}-{type_.lower()}")
            for name in names:
                self._delete(name)
            deadline = time.monotonic() + self._timeout_seconds
            for name in names:
                while manifest := self._cluster.find(ManagedService.API, name, self._project):
                    message = ManagedService.parse(manifest).status_message
                    self._sleep_or_time_out(deadline, f"{name}: {message}")

    def _cancel(self, name: str) -> None:
        with suppress(NotFoundError):
            stored = self._cluster.get(ServiceOperation.API, name, self._project)
            operation = ServiceOperation.parse(stored)
            if not (operation.finished or operation.started):
                changes = {"metadata": {"annotations": {Annotation.CANCEL: "true"}}}
                self._cluster.patch(ServiceOperation.API, name, self._project, changes)

    def _delete(self, name: str) -> None:
        changes = {
            "metadata": {"annotations": {Annotation.CONFIRM_DELETE: name}},
            "spec": {"deletionPolicy": self._deletion_policy, "deletionProtection": False},
        }
        with suppress(NotFoundError):
            self._cluster.delete(ServiceBinding.API, name, self._project)
        with suppress(NotFoundError):
            self._cluster.patch(ManagedService.API, name, self._project, changes)
            self._cluster.delete(ManagedService.API, name, self._project)

    def _create(self, kind: type[Resource], name: str, spec: Json, **extra: object) -> None:
        metadata = {"name": name, "namespace": self._project, **extra}
        self._cluster.create(kind.parse({"metadata": metadata, "spec": spec}).manifest())

    def _wait_for(self, kind: type[_Kind], name: str, pending: Callable[[_Kind], str]) -> _Kind:
        deadline = time.monotonic() + self._timeout_seconds
        while True:
            resource = kind.parse(self._cluster.get(kind.API, name, self._project))
            if not (reason := pending(resource)):
                return resource
            self._sleep_or_time_out(deadline, reason)

    def _sleep_or_time_out(self, deadline: float, reason: str) -> None:
        if time.monotonic() > deadline:
            raise ChandleryError(f"Not done after {self._timeout_seconds} s. {reason}")
        time.sleep(_POLL_SECONDS)

    @contextmanager
    def _step(self, title: str) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        except ChandleryError as error:
            raise ChandleryError(f"{title} failed: {error}") from error
        self._print(f"{time.monotonic() - began:5.1f} s  {title}")


def _not_ready_reason(service: ManagedService) -> str:
    for condition in service.status.conditions:
        if condition.type in _REJECTION_CONDITIONS and condition.status == "False":
            raise ChandleryError(condition.message)
    return "" if service.status.is_true(ServiceCondition.READY) else service.status_message


def _unfinished_reason(operation: ServiceOperation) -> str:
    status = operation.status
    if operation.finished and status.phase is not OperationPhase.SUCCEEDED:
        raise ChandleryError(status.message)
    return "" if operation.finished else status.message or "The controller has not picked it up."
