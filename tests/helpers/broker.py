"""A real Open Service Broker on loopback: openbrokerapi over a dictionary. It can misbehave."""

import logging
import re
import secrets
import threading
from dataclasses import dataclass, field

import flask
from openbrokerapi import api, errors
from openbrokerapi import service_broker as osb
from openbrokerapi.catalog import ServiceMetadata, ServicePlan, ServicePlanCost, ServicePlanMetadata
from werkzeug.serving import make_server

# Two loopback addresses. The shared stack lets projects reach the first, and providers both.
PROJECT_HOST, PROVIDER_HOST = "127.0.8.1", "127.0.9.1"
BROKER_NETWORKS = {
    "CHANDLERY_ALLOWED_NETWORKS": PROJECT_HOST,
    "CHANDLERY_PROVIDER_NETWORKS": PROVIDER_HOST,
}
USERNAME, PASSWORD = "platform", "p@ss:w/o#r%d,= ?"
DRAFT_4 = "http://json-schema.org/draft-04/schema#"
_DAYS = {"type": "integer", "title": "Days to keep", "minimum": 1, "maximum": 90}
CREATE_SCHEMA = {
    "$schema": DRAFT_4,
    "type": "object",
    "required": ["region"],
    "additionalProperties": False,
    "definitions": {"days": _DAYS},
    "properties": {
        "region": {"title": "Region", "description": "Where it runs.", "enum": ["eu", "us"]},
        "retention": {"$ref": "#/definitions/days"},
        "ordered": {"type": "boolean", "title": "Deliver in order"},
        "routes": {"type": "array", "items": {"type": "object"}, "description": "Where to relay."},
    },
}
UPDATE_SCHEMA = {
    "$schema": DRAFT_4,
    "additionalProperties": False,
    "properties": {"retention": _DAYS, "routes": CREATE_SCHEMA["properties"]["routes"]},
}
BIND_SCHEMA = {
    "$schema": DRAFT_4,
    "properties": {"access": {"title": "Access", "enum": ["read", "write"]}},
}
log = logging.getLogger("test-broker")
log.disabled = logging.getLogger("werkzeug").disabled = True


def plan(name, id_=None, price=0, **more):
    return ServicePlan(
        id_ or f"{name}-id",
        name,
        f"A {name} queue.",
        ServicePlanMetadata(
            name.title(),
            [f"{price or 1} million messages", "TLS"],
            [ServicePlanCost({"eur": price}, "MONTHLY")] if price else None,
        ),
        free=not price,
        schemas={
            "service_instance": {
                "create": {"parameters": CREATE_SCHEMA},
                "update": {"parameters": UPDATE_SCHEMA},
            },
            "service_binding": {"create": {"parameters": BIND_SCHEMA}},
        },
        **more,
    )


def offering(name="queue", plans=None):
    """Builds an offering with a synchronous plan `small` and an asynchronous plan `large`."""
    return osb.Service(
        f"{name}-id",
        name,
        "Messages, kept until they are read.",
        bindable=True,
        plans=plans
        or [plan("small", maintenance_info={"version": "1.0.0"}), plan("large", price=25)],
        tags=["messaging"],
        metadata=ServiceMetadata(name.title(), documentationUrl="https://queue.example/docs"),
        plan_updateable=True,
        bindings_retrievable=True,
    )


@dataclass
class Instance:
    plan_id: str
    parameters: dict
    context: dict
    bindings: dict = field(default_factory=dict)


@dataclass
class RecordedRequest:
    method: str
    path: str
    query: dict
    headers: dict
    body: dict | None


class QueueBroker(osb.ServiceBroker):
    def __init__(self):
        self.offerings, self.instances, self.unlisted = [offering()], {}, set()
        self.refusal = ""
        """If set, the message with which deprovisioning is refused."""
        self.working = False
        """While true, asynchronous operations stay in progress."""
        self.failure = ""
        """If set, the message with which the next asynchronous operation fails."""
        self._work = {}

    def catalog(self):
        # The library refuses every request about a plan that this does not return.
        if flask.has_request_context() and flask.request.path != "/v2/catalog":
            return self.offerings
        listed = [
            osb.Service(
                **vars(service) | {"plans": [p for p in service.plans if p.id not in self.unlisted]}
            )
            for service in self.offerings
        ]
        return [service for service in listed if service.plans]

    def _start_operation(self, plan_id, finish):
        """Returns an operation name for an asynchronous plan, or else calls `finish` at once."""
        if not plan_id.startswith("large"):
            finish()
            return None
        name = f"work {secrets.token_hex(4)} & more"
        self._work[name] = finish
        return name

    def provision(self, instance_id, details, async_allowed, **_):
        self.instances.setdefault(
            instance_id, Instance(details.plan_id, details.parameters or {}, details.context)
        )
        work = self._start_operation(details.plan_id, lambda: None)
        state = osb.ProvisionState.IS_ASYNC if work else osb.ProvisionState.SUCCESSFUL_CREATED
        return osb.ProvisionedServiceSpec(state, f"https://queue.example/{instance_id}", work)

    def update(self, instance_id, details, async_allowed, **_):
        instance = self.instances[instance_id]
        if (details.parameters or {}).get("retention") == 13:
            raise errors.ErrInvalidParameters("Thirteen days is unlucky.")

        def finish():
            instance.plan_id = details.plan_id or instance.plan_id
            instance.parameters |= details.parameters or {}

        work = self._start_operation(details.plan_id or instance.plan_id, finish)
        return osb.UpdateServiceSpec(bool(work), work)

    def deprovision(self, instance_id, details, async_allowed, **_):
        if instance_id not in self.instances:
            raise errors.ErrInstanceDoesNotExist
        if self.refusal or self.instances[instance_id].bindings:
            raise errors.ErrBadRequest(self.refusal or "It still has bindings.")
        work = self._start_operation(details.plan_id, lambda: self.instances.pop(instance_id, None))
        return osb.DeprovisionServiceSpec(bool(work), work)

    def bind(self, instance_id, binding_id, details, async_allowed, **_):
        credentials = self.instances[instance_id].bindings.setdefault(
            binding_id,
            {
                "username": binding_id[:8],
                "password": secrets.token_hex(8),
                "primary": {"host": "queue.example", "port": 5671},
                "access": (details.parameters or {}).get("access", "write"),
            },
        )
        if work := self._start_operation(details.plan_id, lambda: None):
            return osb.Binding(osb.BindState.IS_ASYNC, operation=work)
        return osb.Binding(credentials=credentials)

    def get_binding(self, instance_id, binding_id, **_):
        return osb.GetBindingSpec(self.instances[instance_id].bindings[binding_id])

    def unbind(self, instance_id, binding_id, details, async_allowed, **_):
        bindings = self.instances[instance_id].bindings
        if binding_id not in bindings:
            raise errors.ErrBindingDoesNotExist
        work = self._start_operation(details.plan_id, lambda: bindings.pop(binding_id, None))
        return osb.UnbindSpec(bool(work), work)

    def last_operation(self, instance_id, operation_data, **_):
        if self.working:
            return osb.LastOperation(osb.OperationState.IN_PROGRESS, "Warming up the disks.")
        if failure := self.failure:
            self.failure = ""
            return osb.LastOperation(osb.OperationState.FAILED, failure)
        self._work[operation_data]()
        return osb.LastOperation(osb.OperationState.SUCCEEDED)

    def last_binding_operation(self, instance_id, binding_id, operation_data, **_):
        return self.last_operation(instance_id, operation_data)


class Broker(QueueBroker):
    def __init__(self, host=PROVIDER_HOST, token=None, **options):
        super().__init__()
        login = None if token else api.BrokerCredentials(USERNAME, PASSWORD)

        def check_token():
            authorized = flask.request.headers.get("Authorization") == f"Bearer {token}"
            return None if authorized else ({}, 401)

        self.received, self._interceptors, self.released = [], [], threading.Event()
        app = flask.Flask(__name__)
        app.register_blueprint(
            api.get_blueprint(self, login, log, authenticator=token and check_token)
        )
        app.before_request(self._record)
        app.after_request(self._intercept)
        self._server = make_server(host, 0, app, threaded=True, **options)
        self.url = f"{'https' if options else 'http'}://{host}:{self._server.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def intercept(self, method, path, answer, times=1):
        """Makes matching requests do their work, then return `answer(real_response)`."""
        self._interceptors += [(method, path, answer)] * times

    def reset(self):
        self._interceptors.clear()
        self.refusal, self.working, self.failure = "", False, ""
        self.released.set()

    def hang(self, response):
        self.released.wait()
        return response

    def requests(self, method, path=""):
        return [
            request
            for request in self.received
            if request.method == method and re.search(path, request.path)
        ]

    def _record(self):
        request = flask.request
        body, headers = request.get_json(silent=True), dict(request.headers)
        self.received.append(
            RecordedRequest(request.method, request.path, request.args.to_dict(), headers, body)
        )

    def _intercept(self, response):
        for interceptor in self._interceptors:
            method, path, answer = interceptor
            if method == flask.request.method and re.search(path, flask.request.path):
                self._interceptors.remove(interceptor)
                return flask.make_response(answer(response))
        return response


def manifests_of(broker, name, namespace=None, password=PASSWORD, **spec):
    """Returns the broker's Secret, and its ClusterServiceBroker or namespaced ServiceBroker."""
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": f"{name}-login", "namespace": namespace or "chandlery-brokers"},
        "stringData": {"username": USERNAME, "password": password},
    }
    return secret, {
        "apiVersion": "chandlery.internal/v1alpha1",
        "kind": "ServiceBroker" if namespace else "ClusterServiceBroker",
        "metadata": {"name": name} | ({"namespace": namespace} if namespace else {}),
        "spec": {"url": broker.url, "authInfo": {"basic": {"secretRef": {"name": f"{name}-login"}}}}
        | spec,
    }
