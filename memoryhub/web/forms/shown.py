"""Holds a form to what its page showed. `{% as_shown shown %}` puts that in the form."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest

from memoryhub.core.errors import ConflictError


class Fact(NamedTuple):
    """A value that a form relies on, and the sentence that tells it to someone who saw another."""

    value: str | int | bool | None
    news: str


@dataclass(frozen=True)
class Shown:
    """Facts as they are now: to be put in a form, or compared with those that a form brings back.

    A request is not held to a fact that it does not name.
    """

    facts: Mapping[str, Fact]

    def __str__(self) -> str:
        return json.dumps({name: fact.value for name, fact in self.facts.items()})

    def __or__(self, other: "Shown") -> "Shown":
        return Shown({**self.facts, **other.facts})

    def changes(self, request: HttpRequest) -> dict[str, str]:
        """Tell the news of each fact that the request's page showed otherwise."""
        seen = _seen(request)
        return {name: news for name, (value, news) in self.facts.items() if seen.get(name, value) != value}

    def require(self, request: HttpRequest) -> None:
        """Refuse a request whose page showed something else."""
        if changes := self.changes(request):
            lead = "Nothing was changed, because the page was out of date."
            raise ConflictError(" ".join([lead, *changes.values()]))


def starting_values(form: forms.BaseForm) -> Shown:
    """List the stored values that a form edits."""
    return Shown(
        {
            name: Fact(value, f"{form[name].label} is now {_wording(form.fields[name], value)}.")
            for name, value in form.initial.items()
            if name in form.fields
        }
    )


def merge_edits(request: HttpRequest, form: forms.BaseForm) -> None:
    """Apply what the person edited in a sent form to the values that are stored now.

    A field that they left alone takes its present value. One that someone else has changed too keeps what was
    typed and gets an error, so that the form is shown again. Call it before the form is validated.
    """
    changes = starting_values(form).changes(request)
    seen, data, clashes = _seen(request), request.POST.copy(), {}
    for name in list(changes):
        field, typed, present = form.fields[name], form[name].data, form.initial[name]
        if not field.has_changed(seen[name], typed):
            data[name] = "" if present is None else str(present)
        elif field.has_changed(present, typed):
            clashes[name] = changes.pop(name)
        else:
            del changes[name]
    if form.is_bound:
        form.data = data
    for name, news in clashes.items():
        form.add_error(
            name, f"Not saved: this changed since you opened the page. {news} Save again to replace it."
        )
    if changes:
        messages.warning(
            request, " ".join(["Changed since you opened the page, and kept:", *changes.values()])
        )


def _seen(request: HttpRequest) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(seen := json.loads(request.POST.get("shown", "")), dict):
            return seen
    return {}


def _wording(field: forms.Field, value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if label := dict(getattr(field, "choices", ())).get(value):
        return f"set to {label}"
    return "empty" if value in (None, "") else str(value)
