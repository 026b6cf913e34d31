from collections.abc import Sequence
from typing import Any

from django import forms

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Role
from memoryhub.core.entry_traits import Route
from memoryhub.distill.entries.citations import Lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.scope import TEAM, Scope
from memoryhub.distill.models.entries import KIND_CHOICES, ROUTE_CHOICES


class EntryForm(forms.Form):
    """The form for an entry's text, kind, file and scope.

    `home` is the project that "this project" means. The services check the text and the roles.
    """

    text = forms.CharField(required=False)
    kind = forms.ChoiceField(choices=KIND_CHOICES)
    route = forms.ChoiceField(choices=ROUTE_CHOICES, required=False)
    reach = forms.ChoiceField(choices=[(each, each) for each in ("home", "chosen", "team")])
    home = forms.CharField(required=False)

    def __init__(self, actor: Actor, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.actor = actor
        self.curated = {project.slug: project for project in actor.projects(Role.CURATOR)}
        self.fields["projects"] = forms.MultipleChoiceField(
            choices=[(slug, slug) for slug in self.curated], required=False
        )

    @classmethod
    def starting_from(cls, actor: Actor, draft: Draft) -> "EntryForm":
        """Build the form with a draft's values.

        Someone who curates none of its projects is left with proposing it to the team.
        """
        form = cls(actor)
        slugs = sorted(project.slug for project in draft.scope.projects if project.slug in form.curated)
        cited = [name for lines in draft.sources if (name := str(lines.project)) in form.curated]
        form.initial = {
            "text": draft.text,
            "kind": draft.kind,
            "route": draft.route,
            "reach": {0: "team", 1: "home"}.get(len(slugs), "chosen"),
            "home": next(iter([*slugs, *cited]), ""),
            "projects": slugs or cited,
        }
        return form

    def draft(self, sources: Sequence[Lines] = ()) -> Draft:
        data = self.cleaned_data
        slugs = [data["home"]] if data["reach"] == "home" else data["projects"]
        scope = TEAM if data["reach"] == "team" else Scope.of(*map(self.actor.project, slugs))
        return Draft(data["text"], scope, data["kind"], data["route"] or Route.MEMORY, sources)
