from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from memoryhub.archive.models import Role
from memoryhub.core.entry_traits import EntryKind
from memoryhub.core.errors import ConflictError, NotFoundError
from memoryhub.distill.review.ranking import is_desk_behind
from memoryhub.distill.review.repeats import one_card_a_text
from memoryhub.distill.review.signals import guess_kind
from memoryhub.distill.review.themes import (
    Instance,
    RepeatedCorrection,
    Theme,
    instances_of,
    load_themes,
    open_themes,
)
from memoryhub.distill.review.verdicts import dismiss_theme
from memoryhub.web.access import HubRequest, signed_in
from memoryhub.web.distill.parameters import along_key, chosen_projects, number, numbers, source_key
from memoryhub.web.paging import page_of

THEMES_PER_PAGE = 8
# In the list, where one theme must not push the others off the screen.
INSTANCES_SHOWN = 6


@signed_in
def themes(request: HubRequest) -> HttpResponse:
    projects = chosen_projects(request, Role.READER)
    if request.method == "POST":
        if not (chosen := load_themes(projects, numbers(request.POST, "dismiss")[:1])):
            raise NotFoundError("There is no such theme.")
        query = request.GET.copy()
        query.pop("theme", None)
        try:
            query["undo"] = str(dismiss_theme(request.actor, chosen[0], request.POST.get("stamp", "")).pk)
        except ConflictError as error:
            messages.info(request, str(error))
        return redirect(f"{request.path}?{query.urlencode()}")

    is_fresh = not is_desk_behind(projects)
    page = page_of(request, numbers(request.GET, "theme")[:1] or open_themes(projects), THEMES_PER_PAGE)
    shown = load_themes(projects, list(page))
    instances = instances_of(shown)
    context = {
        "page": page,
        "themes": [(theme, instances[theme.id], _distil_url(theme, instances[theme.id])) for theme in shown],
        "shown_instances": ":" if "theme" in request.GET else f":{INSTANCES_SHOWN}",
        "is_fresh": is_fresh,
        "curates": request.actor.projects(Role.CURATOR).exists(),
        "last_step": request.user.steps.filter(pk=number(request.GET, "undo") or 0).first(),
    }
    return render(request, "distill/themes.html", context)


def _distil_url(theme: Theme, instances: list[Instance]) -> str:
    sources = [source_key(instance.lines) for instance in instances]
    query = {"source": sources, "text": theme.wording, "kind": guess_kind(theme.wording, EntryKind.LESSON)}
    if isinstance(theme, RepeatedCorrection):
        query["along"] = along_key(one_card_a_text(theme.repeat.tellings))
        query["kind"] = guess_kind(theme.wording, EntryKind.RULE)
    return f"{reverse('distil')}?{urlencode(query, doseq=True)}"
