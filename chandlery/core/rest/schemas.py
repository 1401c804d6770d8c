"""Base classes and common types for REST requests and responses."""

from typing import Annotated, Any

from pydantic import (
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Strict,
    StringConstraints,
)

from chandlery.contract.meta import Model
from chandlery.contract.names import MAX_NOTE_LENGTH

Name = Annotated[str, StringConstraints(min_length=1, max_length=253)]
NoteText = Annotated[str, StringConstraints(max_length=MAX_NOTE_LENGTH)]
AwareTime = Annotated[AwareDatetime, Strict(False)]


class InputSchema(Model):
    """A request's body. A misspelt key or a number in quotes is refused, never guessed at."""

    model_config = ConfigDict(
        extra="forbid", strict=True, validate_by_name=False, populate_by_name=False
    )

    def provided_fields(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)


def strict_input_validator(model: type[Model]) -> BeforeValidator:
    """Builds a validator that parses a contract model as strictly as `InputSchema` does."""

    def read(value: object) -> Model:
        return model.model_validate(value, strict=True, extra="forbid", by_name=False)

    return BeforeValidator(read)


class OutputSchema(Model):
    """A response's body. Every key is always there."""

    model_config = ConfigDict(from_attributes=True)


class QueryParams(BaseModel):
    """A query string."""

    model_config = ConfigDict(use_attribute_docstrings=True)
