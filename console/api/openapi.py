"""The OpenAPI document: what ninja reads off the endpoints, and what they all have in common."""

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
    HTTPStatus.CONFLICT: "The state of things stands in the way, such as a name that is taken.",
    HTTPStatus.LENGTH_REQUIRED: "The body was sent in chunks, without a `Content-Length`.",
    HTTPStatus.PRECONDITION_FAILED: "`If-Match` is not the present `ETag`.",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: f"The body is over {MAX_BODY_BYTES // 1024} KiB.",
    HTTPStatus.REQUEST_URI_TOO_LONG: "The address is over 4 KiB. The web server says so, in HTML.",
    HTTPStatus.UNSUPPORTED_MEDIA_TYPE: "The body's `Content-Type` is not `application/json`.",
    HTTPStatus.UNPROCESSABLE_ENTITY: "A rule refuses it, such as one of the plan's;"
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
    "description": "Sent again with this key, the request gets its first answer and does nothing.",
    "schema": {"type": "string", "pattern": idempotency.KEY_PATTERN},
}


@cache
def build_openapi_document() -> Json:
    # Pydantic spells `Page[Plan]` as `Page_Plan_`.
    whole: Json = json.loads(
        re.sub(r"Page_(\w+)_", r"\1Page", json.dumps(api.get_openapi_schema()))
    )
    problem = ProblemDetails.model_json_schema(ref_template=_SCHEMA_REF_PREFIX + "{model}")
    components = whole["components"]
    components["schemas"] |= problem.pop("$defs") | {ProblemDetails.__name__: problem}
    content = {
        PROBLEM_MEDIA_TYPE: {"schema": {"$ref": _SCHEMA_REF_PREFIX + ProblemDetails.__name__}}
    }
    components["responses"] = {
        str(status.value): {"description": words, "content": content}
        for status, words in ERROR_DESCRIPTIONS.items()
    }
    components["responses"]["414"]["content"] = {"text/html": {}}
    components["responses"]["429"]["headers"] = {"Retry-After": {"schema": {"type": "integer"}}}
    schemas = components["schemas"]
    operations = [each for methods in whole["paths"].values() for each in methods.values()]
    for operation in operations:
        _complete_operation(operation, schemas)
    for name in _referenced_schemas([each.get("requestBody") for each in operations], schemas):
        if "properties" in schemas[name]:
            schemas[name]["additionalProperties"] = False
    # ninja also lists each query string's model, which nothing refers to.
    used = _referenced_schemas([operations, components["responses"]], schemas)
    components["schemas"] = {name: schemas[name] for name in sorted(used)}
    return whole


def _referenced_schemas(start: object, schemas: Json) -> set[str]:
    """The names of the schemas that it refers to, however indirectly."""
    found: set[str] = set()
    while fresh := set(re.findall(rf'"{_SCHEMA_REF_PREFIX}(\w+)"', json.dumps(start))) - found:
        found |= fresh
        start = [schemas[name] for name in fresh]
    return found


def _complete_operation(operation: Json, schemas: Json) -> None:
    operation["summary"] = operation["summary"].capitalize()
    names = {each["name"] for each in operation["parameters"]}
    for each in operation["parameters"]:
        each["schema"] = _without_null(each["schema"])
    if "dry_run" in names:
        operation["parameters"].append(_IDEMPOTENCY_KEY_PARAMETER)
    for status, response in operation["responses"].items():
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
    """A parameter is given or left out. No URL or header can say null."""
    rest = {key: value for key, value in schema.items() if key != "anyOf"}
    return rest | schema["anyOf"][0] if "anyOf" in schema else schema
