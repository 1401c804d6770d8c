from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, StringConstraints

from contract.meta import Model
from contract.names import MAX_NOTE_LENGTH

Name = Annotated[str, StringConstraints(min_length=1, max_length=253)]
Note = Annotated[str, StringConstraints(max_length=MAX_NOTE_LENGTH)]


class Input(Model):
    """A request's body. A misspelt key or a number in quotes is refused, never guessed at."""

    model_config = ConfigDict(
        extra="forbid", strict=True, validate_by_name=False, populate_by_name=False
    )

    def given(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)


class Output(Model):
    """A response's body. Every key is always there."""

    model_config = ConfigDict(from_attributes=True)


class Params(BaseModel):
    """A query string."""

    model_config: ClassVar[ConfigDict] = ConfigDict(use_attribute_docstrings=True)
