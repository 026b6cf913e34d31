"""Handing the hub over to another owner."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from memoryhub.accounts.models import User
from memoryhub.archive import team
from memoryhub.web.access import HubRequest, owner_only
from memoryhub.web.forms.facts import person_as_shown, person_facts
from memoryhub.web.team.forms import ask_for_current_password, posted


class HandOverForm(forms.Form):
    def __init__(self, owner: User, data: QueryDict | None) -> None:
        super().__init__(data)
        ask_for_current_password(self, owner, "Your password")


@owner_only
@sensitive_post_parameters()
def hand_over(request: HubRequest, user_id: int) -> HttpResponse:
    heir = get_object_or_404(User, pk=user_id, is_owner=False)
    form = HandOverForm(request.user, posted(request))
    if form.is_valid():
        with person_as_shown(request, heir):
            team.hand_over(request.actor, heir)
        messages.success(
            request, f"{heir.username} now owns the hub. You are an admin of its present projects."
        )
        return redirect("account")
    context = {
        "person": heir,
        "form": form,
        "shown": person_facts(heir),
        "obstacle": team.obstacle_to_owning(heir),
        "wide_tokens": team.live_tokens(heir).filter(all_projects=True),
    }
    return render(request, "team/hand_over.html", context)
