from functools import cache
from zoneinfo import available_timezones

from django import forms
from django.contrib import messages
from django.core.validators import MaxValueValidator
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from memoryhub.archive.assess import assess
from memoryhub.archive.checkouts import make_primary
from memoryhub.archive.models import Project, Role
from memoryhub.web.access import HubRequest, project_role

# Each section's fields, with a label and a line of help.
SECTIONS = {
    "When to rotate": {
        "auto_rotate": ("Rotate by itself", "Lets the scheduled rotate command act on this project."),
        "max_hot_lines": ("Hot line limit", "INDEX, the task archives and PROMPT_REPRISE together."),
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
    "Memory and agents": {
        "team_memory": ("Receive team memory", "Entries for the whole team are exported here too."),
        "agents_search_cold": ("Agents may search cold waves", "People always can."),
        "memory_max_lines": ("Memory budget, in lines", "The most that is exported to MEMORY."),
        "memory_max_bytes": ("Memory budget, in bytes", "Whichever budget is reached first applies."),
        "review_every_days": ("Review every, in days", "How often a review of new material comes due."),
        "time_zone": ("Time zone", "Decides which day's log a note goes to."),
    },
}
_FIELDS = {name: wording for fields in SECTIONS.values() for name, wording in fields.items()}
# SQLite would take more, but its backup could then not be loaded into PostgreSQL.
_LARGEST_NUMBER = 1_000_000_000
# A date is worked out from it.
_LARGEST = {"review_every_days": 3650}


@cache
def _time_zones() -> dict[str, str]:
    return {name.lower(): name for name in sorted(available_timezones())}


class SettingsForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Project
        fields = list(_FIELDS)
        labels = {name: label for name, (label, _) in _FIELDS.items()}
        help_texts = {name: help_text for name, (_, help_text) in _FIELDS.items()}
        widgets = {"time_zone": forms.TextInput({"list": "time-zones", "placeholder": "The hub's own"})}

    def __init__(self, data: QueryDict | None, project: Project) -> None:
        super().__init__(data, instance=project)
        for name, field in self.fields.items():
            if isinstance(field, forms.IntegerField):
                field.validators.append(MaxValueValidator(_LARGEST.get(name, _LARGEST_NUMBER)))

    def clean_time_zone(self) -> str:
        typed: str = self.cleaned_data["time_zone"]
        if typed and typed.lower() not in _time_zones():
            raise forms.ValidationError("Give a time zone's name, such as Europe/Paris.")
        return _time_zones().get(typed.lower(), "")

    def time_zones(self) -> list[str]:
        return list(_time_zones().values())

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names]) for title, names in SECTIONS.items()]


@project_role(write=Role.ADMIN)
def project_settings(request: HubRequest, project: Project) -> HttpResponse:
    form = SettingsForm(request.POST if request.method == "POST" else None, project)
    if form.is_valid():
        # Only these fields, since an ingest may be raising the project's generation.
        project.save(update_fields=form.changed_data)
        for checkout in project.checkouts.all():
            assess(checkout)
        if form.changed_data:
            request.actor.record("changed", f"the settings: {', '.join(form.changed_data)}", project)
        messages.success(request, "Settings saved.")
        return redirect("project-settings", project.slug)
    context = {"project": project, "form": form, "checkouts": project.checkouts.all()}
    return render(request, "project/settings.html", context)


@project_role(Role.ADMIN)
@require_POST
def choose_primary(request: HubRequest, project: Project, checkout_id: int) -> HttpResponse:
    checkout = get_object_or_404(project.checkouts, pk=checkout_id)
    make_primary(request.actor, checkout)
    messages.success(request, f"{checkout.path} is now the checkout that rotates.")
    return redirect("project-settings", project.slug)
