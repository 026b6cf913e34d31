from django.http import HttpResponse
from django.shortcuts import render

from memoryhub.accounts.former_names import FormerNames, named, person_in
from memoryhub.web.access import HubRequest, signed_in
from memoryhub.web.paging import page_of


@signed_in
def activity(request: HubRequest) -> HttpResponse:
    wanted = {name: request.GET[name] for name in ("project", "who", "verb") if request.GET.get(name)}
    events = request.actor.events().annotate(person=FormerNames().present_who())
    seen = list(events.order_by().values_list("person", "verb").distinct())
    if "project" in wanted:
        events = events.filter(project__slug=wanted["project"])
    if "who" in wanted:
        events = events.filter(named("person", wanted["who"]))
    if "verb" in wanted:
        events = events.filter(verb=wanted["verb"])
    context = {
        "page": page_of(request, events.select_related("project")),
        "wanted": wanted,
        "names": sorted({person_in(who) for who, _ in seen}),
        "verbs": sorted({verb for _, verb in seen}),
    }
    return render(request, "team/activity.html", context)
