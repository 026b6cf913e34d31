"""The arguments that the MCP tools and the API share. Their descriptions are written for agents."""

import re
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from memoryhub.agents.briefing.budget import DEFAULT_TOKENS, MAX_TOKENS, MIN_TOKENS
from memoryhub.agents.interface import DEFAULT_LINES, Citation
from memoryhub.core.errors import UsageError

MIN_SCORE = "Leave out results that score less. Scores rank the results of one search, and may exceed 1."

_LAST_LINE = 10**9
_ERRORS_SHOWN = 5
_PLACE = re.compile(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?")


class Arguments(BaseModel):
    # A misspelt name is refused: passing over it would give a wrong answer that looks right.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


A = TypeVar("A", bound=Arguments)


def problems_in(invalid: ValidationError) -> list[str]:
    """Name each wrong value and its fault, in words: pydantic would quote a regular expression."""
    problems = []
    for error in invalid.errors():
        is_pattern = error["type"] == "string_pattern_mismatch"
        fault = (
            "It is empty, or has a form or a character that is not allowed" if is_pattern else error["msg"]
        )
        problems.append(": ".join(filter(None, [".".join(map(str, error["loc"]))[:100], fault])))
    return problems


def parse_arguments(kind: type[A], given: object) -> A:
    """Validate arguments as `kind`, or raise UsageError. `given` is a mapping, or JSON as bytes."""
    try:
        return kind.model_validate_json(given) if isinstance(given, bytes) else kind.model_validate(given)
    except ValidationError as invalid:
        problems = problems_in(invalid)[:_ERRORS_SHOWN]
        known = ", ".join(field.alias or name for name, field in kind.model_fields.items()) or "none"
        raise UsageError(f"{'; '.join(problems)}. The arguments are: {known}.") from None


class Get(Arguments):
    path: str = Field(description="From the project's root, as a search or the briefing gives it.")
    start: int = Field(1, alias="from", ge=1, le=_LAST_LINE, description="The first line.")
    lines: int = Field(DEFAULT_LINES, ge=1, le=_LAST_LINE, description="How many lines.")
    column: int = Field(
        1, ge=1, le=_LAST_LINE, description="The first character of the first line, to read on in a long one."
    )

    @model_validator(mode="after")
    def _read_place(self) -> Self:
        """Take a line range off the end of the path.

        A search result is named `path:8-12`, and agents pass that on whole.
        """
        if place := _PLACE.fullmatch(self.path):
            self.path, first, last = place.groups()
            if "start" not in self.model_fields_set:
                self.start = int(first)
                if last and "lines" not in self.model_fields_set:
                    self.lines = int(last) - self.start + 1
        return self


class Brief(Arguments):
    max_tokens: int | None = Field(
        None, ge=MIN_TOKENS, le=MAX_TOKENS, description=f"The budget. Default: {DEFAULT_TOKENS}."
    )


class Note(Arguments):
    text: str = Field(description="What happened and why, with the names, paths and errors to find it by.")
    title: str = Field("", description="A few words for its heading.")


class Checkpoint(Arguments):
    sections: dict[str, str] = Field(
        description="The text of each section to change, by its name: task, decisions, files, completed, "
        'pending, questions, or any other heading. For example {"pending": "- [ ] Add the retry test"}.'
    )
    append: bool = Field(False, description="Add to the sections, rather than replace their text.")


class Propose(Arguments):
    text: str = Field(description="One statement that will make sense with no context, months from now.")
    kind: Literal["rule", "lesson", "decision", "fact", "tool", "identity"] = "lesson"
    team: bool = Field(False, description="True if it holds for every project of the team.")
    path: str = Field("", description="A memory file that supports it, for the reviewer.")
    start_line: int = Field(1, ge=1, le=_LAST_LINE)
    end_line: int | None = Field(None, ge=1, le=_LAST_LINE)

    @property
    def source(self) -> Citation | None:
        return (
            Citation(path=self.path, start_line=self.start_line, end_line=self.end_line)
            if self.path
            else None
        )


class SessionStatus(Arguments):
    used_percentage: float | None = Field(
        None, ge=0, le=100, description="How full the context is. Default: the status line's last figure."
    )
