from pathlib import Path

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memoryhub.archive.ingest import try_ingest
from memoryhub.archive.models import Checkout
from memoryhub.archive.projects import register_folder, select_below
from memoryhub.archive.status import project_statuses
from memoryhub.core.errors import HubError
from memoryhub.core.text import count
from memoryhub.distill.export.stoppages import note_stoppages
from memoryhub.folders.conversations import bare_repositories
from memoryhub.web.access import HubRequest, owner_only, signed_in
from memoryhub.web.conversations.keeping import portfolio_offer
from memoryhub.web.summaries.timeline import add_conversations


class FolderForm(forms.Form):
    path = forms.CharField(
        label="Folder on the hub's machine",
        help_text="One project, or a folder of many. The hub looks below it, and changes nothing there.",
        max_length=4096,
        widget=forms.TextInput({"placeholder": "~/code", "autofocus": True, "spellcheck": "false"}),
    )

    def clean_path(self) -> str:
        # File managers copy a path with quotes around it.
        path: str = self.cleaned_data["path"].strip("\"'")
        if not path.startswith("~") and not Path(path).is_absolute():
            raise forms.ValidationError("Give the whole path, from the root or from ~.")
        return path


@signed_in
def portfolio(request: HubRequest) -> HttpResponse:
    statuses = project_statuses(request.actor.projects())
    note_stoppages(statuses)
    conversations = add_conversations(request.actor, statuses)
    # Those that need someone come first.
    statuses.sort(
        key=lambda each: (
            not (each.primary.error or each.checkout.is_blocked or each.checkout.due or each.memory_stoppage)
        )
    )
    context = {
        "statuses": statuses,
        "sessions": sum(status.sessions for status in statuses),
        "only_conversations": {
            each.project.pk for each in statuses if each.sessions == conversations[each.project.pk]
        },
        "conversations": sum(conversations.values()),
        "offer": portfolio_offer(request.actor),
        "waves": sum(status.waves for status in statuses),
        "due": sum(bool(status.checkout.due) for status in statuses),
    }
    return render(request, "portfolio/portfolio.html", context)


@owner_only
def add_project(request: HubRequest) -> HttpResponse:
    form = FolderForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            for root in bare_repositories([form.cleaned_data["path"]]):
                register_folder(root)
            selection = select_below(form.cleaned_data["path"])
        except HubError as error:
            form.add_error("path", str(error))
        else:
            if selection.warnings:
                messages.warning(request, "\n".join(selection.warnings[:5]))
            return _ingest(request, selection.checkouts)
    return render(request, "portfolio/add.html", {"form": form})


def _ingest(request: HubRequest, checkouts: list[Checkout]) -> HttpResponse:
    read = set()
    for checkout in checkouts:
        if error := try_ingest(checkout).error:
            messages.error(request, f"{checkout.project}: {error}")
        else:
            read.add(checkout.project.slug)
    if read:
        messages.success(request, f"Read {count(len(read), 'project')}.")
    return redirect("project", *read) if len(read) == 1 else redirect("portfolio")
