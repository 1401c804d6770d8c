"""Builds the OpenAPI document: ninja's output, plus the errors and headers of all endpoints."""

import json
import re
from functools import cache
from http import HTTPStatus

from chandlery.contract.meta import Json
from chandlery.core.rest import idempotency
from chandlery.core.rest.bodies import MAX_BODY_BYTES, MAX_BODY_DEPTH
from chandlery.core.rest.problems import PROBLEM_MEDIA_TYPE, ProblemDetails
from console.api.root import api

_SCHEMA_REF_PREFIX = "#/components/schemas/"
ERROR_DESCRIPTIONS = {
    HTTPStatus.BAD_REQUEST: "The body is not JSON, or the request does not fit this document.",
    HTTPStatus.UNAUTHORIZED: "The token is missing, unknown, expired or revoked.",
    HTTPStatus.FORBIDDEN: "Your role, or the token's scopes, do not allow it.",
    HTTPStatus.NOT_FOUND: "There is no such thing, or it is another tenant's.",
    HTTPStatus.CONFLICT: "The request conflicts with the current state, such as a name in use.",
    HTTPStatus.LENGTH_REQUIRED: "The body was sent in chunks, without a `Content-Length`.",
    HTTPStatus.PRECONDITION_FAILED: "`If-Match` is not the current `ETag`.",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: f"The body is over {MAX_BODY_BYTES // 1024} KiB.",
    HTTPStatus.REQUEST_URI_TOO_LONG: "The address is over 4 KiB. The web server says so, in HTML.",
    HTTPStatus.UNSUPPORTED_MEDIA_TYPE: "The body's `Content-Type` is not `application/json`.",
    HTTPStatus.UNPROCESSABLE_ENTITY: "A rule, such as a plan's, refuses the request;"
    f" or the body nests over {MAX_BODY_DEPTH} deep.",
    HTTPStatus.TOO_MANY_REQUESTS: "Too many requests. `Retry-After` gives the seconds to wait.",
    HTTPStatus.INTERNAL_SERVER_ERROR: "The console failed. Its log has the `requestID`.",
    HTTPStatus.SERVICE_UNAVAILABLE: "The Kubernetes API does not answer.",
}
_BODY_ERROR_STATUSES = {
    HTTPStatus.LENGTH_REQUIRED,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
}
_IDEMPOTENCY_KEY_PARAMETER = {
    "in": "header",
    "name": idempotency.KEY_HEADER,
    "required": False,
    "description": "A retry with the same key changes nothing, and gets the first response.",
    "schema": {"type": "string", "pattern": idempotency.KEY_PATTERN},
}


@cache
def build_openapi_document() -> Json:
    # Pydantic spells `Page[Plan]` as `Page_Plan_`.
    document: Json = json.loads(
        re.sub(r"Page_(\w+)_", r"\1Page", json.dumps(api.get_openapi_schema()))
    )
    problem = ProblemDetails.model_json_schema(ref_template=_SCHEMA_REF_PREFIX + "{model}")
    components = document["components"]
    components["schemas"] |= problem.pop("$defs") | {ProblemDetails.__name__: problem}
    content = {
        PROBLEM_MEDIA_TYPE: {"schema": {"$ref": _SCHEMA_REF_PREFIX + ProblemDetails.__name__}}
    }
    components["responses"] = {
        str(status.value): {"description": text, "content": content}
        for status, text in ERROR_DESCRIPTIONS.items()
    }
    components["responses"]["414"]["content"] = {"text/html": {}}
    components["responses"]["429"]["headers"] = {"Retry-After": {"schema": {"type": "integer"}}}
    schemas = components["schemas"]
    operations = [
        operation for methods in document["paths"].values() for operation in methods.values()
    ]
    for operation in operations:
        _complete_operation(operation, schemas)
    for name in _referenced_schemas(
        [operation.get("requestBody") for operation in operations], schemas
    ):
        if "properties" in schemas[name]:
            schemas[name]["additionalProperties"] = False
    # ninja also lists each query string's model, which nothing refers to.
    used = _referenced_schemas([operations, components["responses"]], schemas)
    components["schemas"] = {name: schemas[name] for name in sorted(used)}
    return document


def _referenced_schemas(start: object, schemas: Json) -> set[str]:
    """Returns the names of the schemas that `start` refers to, directly or indirectly."""
    names: set[str] = set()
    while fresh := set(re.findall(rf'"{_SCHEMA_REF_PREFIX}(\w+)"', json.dumps(start))) - names:
        names |= fresh
        start = [schemas[name] for name in fresh]
    return names


def _complete_operation(operation: Json, schemas: Json) -> None:
    operation["summary"] = operation["summary"].capitalize()
    names = {parameter["name"] for parameter in operation["parameters"]}
    for parameter in operation["parameters"]:
        parameter["schema"] = _without_null(parameter["schema"])
    if "dry_run" in names:
        operation["parameters"].append(_IDEMPOTENCY_KEY_PARAMETER)
    for status, response in operation["responses"].items():
        if "application/json" not in response["content"]:
            continue
        name = response["content"]["application/json"]["schema"]["$ref"].removeprefix(
            _SCHEMA_REF_PREFIX
        )
        if "etag" in schemas[name]["properties"]:
            response["headers"] = {"ETag": {"schema": {"type": "string"}, "required": True}}
        if status == "200" and len(operation["responses"]) > 1:
            response["description"] = "A dry run"
    impossible = set() if "requestBody" in operation else set(_BODY_ERROR_STATUSES)
    if "If-Match" not in names:
        impossible.add(HTTPStatus.PRECONDITION_FAILED)
    operation["responses"] |= {
        str(status.value): {"$ref": f"#/components/responses/{status.value}"}
        for status in ERROR_DESCRIPTIONS
        if status not in impossible
    }


def _without_null(schema: Json) -> Json:
    """Removes null from a parameter's schema, since no URL or header can express it."""
    rest = {key: value for key, value in schema.items() if key != "anyOf"}
    return rest | schema["anyOf"][0] if "anyOf" in schema else schema
