"""Merges one project into another, in one transaction."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import F, Model, Q

from memoryhub.archive.access import Actor
from memoryhub.archive.assess import assess_folders
from memoryhub.archive.models import (
    DROPPED_PREFIX,
    MESSAGES_MACHINE,
    BriefingRequest,
    ChangeNote,
    Checkout,
    ColdWave,
    Forgetting,
    Hub,
    Keeper,
    Membership,
    Project,
    StoredTotals,
    WaveFile,
)
from memoryhub.archive.reading import batches
from memoryhub.archive.sessions import update_leader
from memoryhub.core.errors import ConflictError, NotFoundError
from memoryhub.distill.models import Candidate, EntryChange, Mention, Review
from memoryhub.distill.review.standing import apply_verdicts
from memoryhub.projects.joining.conversations import carry_companions, carry_keepers
from memoryhub.projects.joining.plan import JoinPlan, plan_join
from memoryhub.projects.joining.rows import references_to, repoint
from memoryhub.search.indexing import drop_index
from memoryhub.search.models import IndexState, Passage, Source

# These go with the index, and are built again from what was carried.
DERIVED: set[type[Model]] = {IndexState, Source, Passage, Candidate, Mention, StoredTotals, ChangeNote}


@transaction.atomic
def join_projects(actor: Actor, project: Project, into: Project, stamp: str) -> None:
    """Carry all that `project` holds to `into`, and remove it. `stamp` is that of the confirmed plan."""
    _lock_and_reload(project, into)
    plan = plan_join(actor, project, into)
    if stamp != plan.stamp:
        raise ConflictError("One of the projects has changed since that was shown, so nothing was joined.")
    # The triggers let sealed rows go only while this is open, and it stays as their log.
    log = Forgetting.objects.create(slug=project.slug, who=actor.name, is_open=True)
    drop_index([project])
    _carry_entry_history(plan)
    for carry in OWN_RULES.values():
        carry(plan)
    for reference in references_to(Project):
        if reference.model not in DERIVED and reference.model not in OWN_RULES:
            repoint(reference, project.pk, into.pk)
    Project.objects.filter(pk=project.pk).delete()
    Forgetting.objects.filter(pk=log.pk).update(is_open=False)
    _settle(project, into)
    actor.record("joined", f"{project} into {into}", into)


def _lock_and_reload(*projects: Project) -> None:
    # In the order in which registering and indexing take these locks.
    Hub.objects.select_for_update().get(pk=Hub.current().pk)
    list(IndexState.objects.select_for_update().filter(project__in=projects).order_by("pk"))
    locked = set(Project.objects.select_for_update().filter(pk__in=[p.pk for p in projects]).order_by("pk"))
    for project in projects:
        if project not in locked:
            raise NotFoundError(f"There is no project named {project} any more.")
        project.refresh_from_db()


def _carry_checkouts(plan: JoinPlan) -> None:
    project, into = plan.project, plan.into
    _keep_remote(project)
    messages = project.checkouts.filter(machine=MESSAGES_MACHINE, path=project.slug)
    # New messages go to the checkout that bears the project's slug, and no slug holds a space.
    is_taken = into.checkouts.filter(machine=MESSAGES_MACHINE, path=into.slug).exists()
    messages.update(path=f"{project} (joined {project.pk})" if is_taken else into.slug)
    both = Checkout.objects.filter(project__in=[project, into])
    both.update(project=into, is_primary=False, is_leading=False)
    if plan.primary:
        both.filter(pk=plan.primary.pk).update(is_primary=True)


def _keep_remote(project: Project) -> None:
    """Leave the project's git remote on a checkout, where the registration of a new clone looks for it."""
    if not project.identity:
        return
    project.checkouts.filter(identity="").exclude(machine=MESSAGES_MACHINE).update(identity=project.identity)
    if not project.checkouts.filter(identity=project.identity).exists():
        machine = f"{DROPPED_PREFIX}project {project.pk})"
        project.checkouts.create(machine=machine, path=project.slug, identity=project.identity)


def _carry_waves(plan: JoinPlan) -> None:
    """Seal each wave again in the other project, since a sealed row cannot be changed."""
    own = {(wave.name, wave.digest): wave for wave in plan.into.waves.all()}
    added = set()
    for wave in plan.project.waves.all():
        if not (twin := own.get((wave.name, wave.digest))):
            added.add(wave.name)
        _replace_seal(wave, plan.into, twin)
    # The seal with the highest id is the one shown. Each takes a detour, as it would clash with its copy.
    for wave in own.values():
        if wave.name in added:
            _replace_seal(_replace_seal(wave, plan.project), plan.into)


def _replace_seal(wave: ColdWave, project: Project, twin: ColdWave | None = None) -> ColdWave:
    """Put a twin, by default a new copy in `project`, in a seal's place."""
    files = {file.path: file for file in wave.files.all()}
    if twin is None:
        twin = ColdWave.objects.get(pk=wave.pk)
        twin.pk, twin.project = None, project
        twin.save(force_insert=True)
        copies = (WaveFile(wave=twin, path=path, blob_id=file.blob_id) for path, file in files.items())
        WaveFile.objects.bulk_create(copies, batch_size=500)
    new_ids = dict(twin.files.values_list("path", "pk"))
    for source in Source.objects.filter(wave_file__wave=wave).select_related("wave_file"):
        assert source.wave_file
        Source.objects.filter(pk=source.pk).update(wave_file=new_ids[source.wave_file.path])
    for reference in references_to(ColdWave):
        if reference.model is not WaveFile:
            repoint(reference, wave.pk, twin.pk)
    ColdWave.objects.filter(pk=wave.pk).delete()
    return twin


def _carry_members(plan: JoinPlan) -> None:
    for user, role in plan.newcomers.items():
        plan.into.memberships.create(user=user, role=role)


def _carry_briefing_requests(plan: JoinPlan) -> None:
    for request in plan.project.briefing_requests.all():
        if not plan.into.briefing_requests.filter(tool=request.tool, at__gte=request.at).exists():
            plan.into.briefing_requests.update_or_create(tool=request.tool, defaults={"at": request.at})


def _carry_tokens(plan: JoinPlan) -> None:
    plan.into.tokens.add(*plan.tokens)


def _carry_verdicts(plan: JoinPlan) -> None:
    """Of two verdicts on one text, keep the firmer: an entry, then a skip, then a postponement."""
    carried = plan.project.reviews
    for firm in (Q(entry__isnull=False), Q(until=None)):
        weaker = plan.into.reviews.exclude(firm).exclude(entry__isnull=False)
        weaker.filter(text_hash__in=carried.filter(firm).values("text_hash")).delete()
    carried.filter(text_hash__in=plan.into.reviews.values("text_hash")).delete()
    hashes = list(carried.values_list("text_hash", flat=True))
    carried.update(project=plan.into)
    apply_verdicts(plan.into, hashes)


def _carry_entry_history(plan: JoinPlan) -> None:
    """Keep earlier wordings readable: they name the projects whose members may see them."""
    old, new = plan.project.pk, plan.into.pk
    changes = [each for each in EntryChange.objects.only("project_ids") if old in each.project_ids]
    for change in changes:
        change.project_ids = sorted({*change.project_ids, new} - {old})
    for batch in batches(changes):
        EntryChange.objects.bulk_update(batch, ["project_ids"])
    # An edit that began before the join names a scope that is no more.
    plan.project.entries.update(version=F("version") + 1)


def _settle(project: Project, into: Project) -> None:
    into.identity = into.identity or project.identity
    # Or `forget --demo` would take real work along.
    into.is_demo = into.is_demo and project.is_demo
    # Above both, so that nothing derived from either passes for current.
    into.generation = max(into.generation, project.generation) + 1
    for path, branches in project.chosen_logbooks.items():
        into.chosen_logbooks.setdefault(path, {}).update(branches)
    into.masked_names |= project.masked_names
    into.save(update_fields=["identity", "is_demo", "generation", "chosen_logbooks", "masked_names"])
    if into.checkouts.exists():
        # None leads now, so this also works out every session again, from the parts of both.
        update_leader(into.pk)
    assess_folders(into)


# The tables whose rows cannot simply be pointed at the other project.
OWN_RULES: dict[type[Model], Callable[[JoinPlan], None]] = {
    BriefingRequest: _carry_briefing_requests,
    Checkout: _carry_checkouts,
    ColdWave: _carry_waves,
    Keeper: carry_keepers,
    Project: carry_companions,
    Membership: _carry_members,
    Project.tokens.through: _carry_tokens,
    Review: _carry_verdicts,
}
