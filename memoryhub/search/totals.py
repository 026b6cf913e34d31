"""How many lines an exact search found. No Django here: a synced machine says it in the same words."""

# pydantic, which describes it for the API, needs this TypedDict before Python 3.12.
from typing_extensions import TypedDict

from memoryhub.core.text import count


class Total(TypedDict):
    """The matching `lines` of today's `files`, and `past_lines` in other versions and commits' messages."""

    lines: int
    files: int
    past_lines: int


def describe_total(total: Total) -> str:
    """Put a total in words. Empty if nothing matched."""
    parts = [
        f"{count(total['lines'], 'line')} in {count(total['files'], 'file')}" if total["lines"] else "",
        f"{count(total['past_lines'], 'line')} of past text" if total["past_lines"] else "",
    ]
    return ", and ".join(filter(None, parts))
