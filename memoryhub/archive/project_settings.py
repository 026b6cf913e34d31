"""A project's settings: their wording, and the one validation that the page and `project set` share."""

import re
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.core.validators import MaxValueValidator
from django.db import transaction

from memoryhub.archive.access import Actor
from memoryhub.archive.assess import assess_folders
from memoryhub.archive.models import Project, Role
from memoryhub.core.errors import NotFoundError, UsageError

# Each section's fields, with a label and a line of help.
SECTIONS = {
    "When to rotate": {
        "auto_rotate": ("Rotate by itself", "Lets the scheduled rotate command act on this project."),
        "max_hot_lines": (
            "Hot line limit",
            "For INDEX, the task archives and PROMPT_REPRISE together, and for each logbook.",
        ),
        "max_hot_tokens": ("Hot token limit", "The same files, estimated as bytes divided by 3.5."),
        "cadence": ("Cadence", "Rotate every this many sessions, even under the limits."),
        "min_cut_percent": (
            "Smallest cut, in percent",
            "If it stays over a limit, it must cut this much.",
        ),
    },
    "What stays": {
        "window": ("Window", "How many of the latest sessions stay in the live files."),
        "session_files_kept": ("Session files kept", "Leave it empty to keep those of the whole window."),
        "target_percent": ("Target, in percent", "Over a limit, task entries leave until this share of it."),
        "task_sessions_kept": ("Task entries kept", "Those of this many sessions always stay."),
    },
    "In git": {
        "rotation_branches": (
            "Branches",
            "Where cron may write: names or patterns, or * for any. Leave it empty for the default branch.",
        ),
        "auto_commit": ("Commit by itself", "Cron commits what it wrote. It never pushes."),
        "waves_in_git": (
            "Keep waves in git",
            "When off, waves stay out of git, so only their folder and the hub hold them.",
        ),
    },
    "Memory and agents": {
        "memory_block": (
            "Write the memory block",
            "When off, agents get the entries from the briefing alone.",
        ),
        "team_memory": ("Receive team memory", "Entries for the whole team are exported here too."),
        "agents_search_cold": ("Agents may search cold waves", "People always can."),
        "memory_max_lines": ("Memory budget, in lines", "Empty for no limit: no tool counts lines."),
        "memory_max_bytes": (
            "Memory budget, in bytes",
            "The most that is exported to a file.",
        ),
        "review_every_days": ("Review every, in days", "How often a review of new material comes due."),
        "time_zone": ("Time zone", "Decides which day's log a note goes to."),
    },
}
SETTINGS = {name: wording for fields in SECTIONS.values() for name, wording in fields.items()}
# SQLite would take more, but its backup could then not be loaded into PostgreSQL.
_LARGEST_NUMBER = 1_000_000_000
# A date is worked out from it.
_LARGEST = {"review_every_days": 3650}
_SWITCHES = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}
# What git allows in no branch's name, apart from the characters of a pattern.
_NOT_IN_A_BRANCH = re.compile(r"[~^:\\]|\.\.|@\{|//|^[-/]|/$")


@cache
def _time_zones() -> dict[str, str]:
    return {name.lower(): name for name in sorted(available_timezones())}


class SettingsForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Project
        fields = list(SETTINGS)
        labels = {name: label for name, (label, _) in SETTINGS.items()}
        help_texts = {name: help_text for name, (_, help_text) in SETTINGS.items()}
        widgets = {
            "time_zone": forms.TextInput({"list": "time-zones", "placeholder": "The hub's own"}),
            "rotation_branches": forms.TextInput(
                {"placeholder": "The default branch", "spellcheck": "false"}
            ),
        }

    def __init__(
        self, data: Mapping[str, Any] | None, project: Project, names: Collection[str] = SETTINGS.keys()
    ) -> None:
        # Validation writes to the instance, so it gets one that nothing else sees.
        super().__init__(data, instance=Project(**values_of(project)))
        self.fields = {name: field for name, field in self.fields.items() if name in names}
        for name, field in self.fields.items():
            if isinstance(field, forms.IntegerField):
                field.validators.append(MaxValueValidator(_LARGEST.get(name, _LARGEST_NUMBER)))

    def clean_time_zone(self) -> str:
        typed: str = self.cleaned_data["time_zone"]
        if typed and typed.lower() not in _time_zones():
            raise forms.ValidationError("Give a time zone's name, such as Europe/Paris.")
        return _time_zones().get(typed.lower(), "")

    def clean_rotation_branches(self) -> str:
        patterns = self.cleaned_data["rotation_branches"].replace(",", " ").split()
        for pattern in patterns:
            if _NOT_IN_A_BRANCH.search(pattern) or not pattern.isprintable():
                raise forms.ValidationError(f"No branch can be named {pattern!r}. Try main, release/* or *.")
        return ", ".join(dict.fromkeys(patterns))

    def time_zones(self) -> list[str]:
        return list(_time_zones().values())

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names]) for title, names in SECTIONS.items()]


def values_of(project: Project) -> dict[str, Any]:
    return {name: getattr(project, name) for name in SETTINGS}


def show_value(value: object) -> str:
    """Write a value as `project set` takes it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return "" if value is None else str(value)


def read_settings(project: Project, pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Validate names and values as they were typed. One UsageError names every wrong value."""
    typed: dict[str, object] = {}
    problems = []
    for given, text in pairs:
        if (name := _setting_named(given)) in typed:
            raise UsageError(f"{name} is given twice. Nothing was changed.")
        typed[name] = text
        if isinstance(getattr(project, name), bool):
            typed[name] = _SWITCHES.get(text.strip().lower())
            if typed[name] is None:
                problems.append(f"{name}: Give on or off.")
    form = SettingsForm(typed, project, typed)
    problems += [f"{name}: {' '.join(map(str, errors))}" for name, errors in form.errors.items()]
    if problems:
        raise UsageError("\n".join([*problems, "Nothing was changed."]))
    return form.cleaned_data


def lock_project(project: Project) -> None:
    """Reload a project, and make other changes to it wait for the end of this transaction."""
    try:
        project.refresh_from_db(from_queryset=Project.objects.select_for_update())
    except Project.DoesNotExist:
        raise NotFoundError("That project has just been joined to another, or forgotten.") from None


@transaction.atomic
def change_settings(actor: Actor, project: Project, values: Mapping[str, Any]) -> list[str]:
    """Store values that SettingsForm has cleaned, and no other field. Returns the names that changed."""
    actor.require(Role.ADMIN, project)
    lock_project(project)
    changed = {name: value for name, value in values.items() if getattr(project, name) != value}
    if changed:
        Project.objects.filter(pk=project.pk).update(**changed)
        project.refresh_from_db(fields=list(changed))
        actor.record("changed", f"the settings: {', '.join(changed)}", project)
        assess_folders(project)
    return list(changed)


def _setting_named(typed: str) -> str:
    if (name := typed.strip().lower().replace("-", "_")) in SETTINGS:
        return name
    guesses = get_close_matches(name, SETTINGS, n=1)
    hint = f"Did you mean {guesses[0]}?" if guesses else "`project set PROJECT` lists them."
    raise UsageError(f"There is no setting named {typed!r}. {hint}")
