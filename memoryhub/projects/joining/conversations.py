"""Carries people's conversations into the project that theirs joins. What was private stays so."""

from django.db.models import F, Value
from django.db.models.functions import Concat

from memoryhub.archive.companions import adopt_companion, checkout_of, find_companion
from memoryhub.archive.models import Document, Project
from memoryhub.conversations.personal import elsewhere, personal_documents
from memoryhub.conversations.sharing import move_documents
from memoryhub.projects.joining.plan import JoinPlan
from memoryhub.tools.conversations.listing import COPY_MARK


def carry_keepers(plan: JoinPlan) -> None:
    """Keep "share all" only where it was said of both projects, since it now reaches both."""
    sharing = set(plan.project.keepers.filter(shares_all=True).values_list("person", flat=True))
    sharing &= set(plan.into.keepers.filter(shares_all=True).values_list("person", flat=True))
    for keeper in plan.project.keepers.all():
        if twin := plan.into.keepers.filter(person=keeper.person_id).first():
            doubled = keeper.conversations.filter(key__in=twin.conversations.values("key"))
            for pk, key in doubled.values_list("pk", "key"):
                keeper.conversations.filter(pk=pk).update(key=f"{key[:180]}{COPY_MARK}{pk}")
            keeper.conversations.update(keeper=twin)
            keeper.seen_turns.update(keeper=twin)
            twin.places, twin.is_stopped = twin.places or keeper.places, twin.is_stopped or keeper.is_stopped
            twin.folders += keeper.folders
            twin.save()
            keeper.delete()
    plan.project.keepers.update(project=plan.into)
    plan.into.keepers.update(stamp="")
    plan.into.keepers.exclude(person__in=sharing).update(shares_all=False)


def carry_companions(plan: JoinPlan) -> None:
    for companion in plan.project.companions.all():
        if twin := find_companion(plan.into, companion.person_id):
            _set_personal_files_aside(companion)
            move_documents(list(companion.documents.all()), companion, twin)
        else:
            adopt_companion(plan.into, companion)


def _set_personal_files_aside(companion: Project) -> None:
    """Keep them as past versions, under other names. Those that are still there come again."""
    aside = Concat(Value(elsewhere(checkout_of(companion))), F("path"))
    companion.citations.filter(path__in=personal_documents(companion).values("path")).update(path=aside)
    personal_documents(companion).update(path=aside, absence=Document.Absence.DELETED)
