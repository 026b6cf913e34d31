"""Long lists: filtered, and a page at a time."""

import re
from functools import lru_cache
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Q
from django.http import HttpRequest

from memoryhub.core.errors import UsageError
from memoryhub.core.limits import MAX_QUERY_CHARACTERS

ROWS_PER_PAGE = 50
_MOST_WORDS = 20


def page_of(request: HttpRequest, items: Any, size: int = ROWS_PER_PAGE) -> "Page[Any]":
    return Paginator(items, size).get_page(request.GET.get("page"))


def number_in(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if re.fullmatch(r"[0-9]{1,15}", text) else None


def matching_words(text: str, *fields: str) -> Q:
    """Build the condition that every word is in one of the fields.

    It uses a regular expression, since SQLite's LIKE folds only ASCII.
    """
    if len(text) > MAX_QUERY_CHARACTERS:
        raise UsageError(f"A filter has at most {MAX_QUERY_CHARACTERS:,} characters.")
    matches = Q()
    for word in text.split()[:_MOST_WORDS]:
        matches &= Q(*[(f"{field}__iregex", re.escape(word)) for field in fields], _connector=Q.OR)
    return matches


@lru_cache(maxsize=20_000)
def in_reading_order(path: str) -> str:
    """A sort key that puts `2-login.md` before `10-search.md`, and a folder's files before its folders."""
    *folders, name = re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), path.casefold()).split("/")
    return "\0".join([*folders, "", name])
