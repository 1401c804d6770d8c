from chandlery.contract.redaction import REDACTED, redact_spec
from chandlery.contract.rules.brokers.schemas import sanitize_schema, schema_problems


def test_a_spec_loses_its_secrets_and_nothing_else():
    def spec(secret):
        return {
            "parameters": {"region": "eu", "users": [{"adminPassword": secret}]},
            "secretTransforms": [
                {"addKey": {"key": "A", "stringValue": secret}},
                {"addKey": {"key": "B", "jsonPathExpression": f"amqp://me:{secret}@{{.host}}"}},
                {"addKeysFrom": {"secretRef": {"name": "other"}}},
            ],
            "passwordRef": {"name": "crm-login", "key": "password"},
            "roles": {"secretary@acme.example": "admin"},
        }

    assert redact_spec(spec("hunter2")) == spec(REDACTED)


def test_a_refused_parameter_is_not_quoted():
    schema = sanitize_schema({"properties": {"password": {"pattern": "^[a-z]+$"}}})
    [problem] = schema_problems(schema, {"password": "hunter2!"})
    assert (problem.field, problem.message) == (
        "parameters.password",
        'The value does not match "^[a-z]+$".',
    )
