"""Works out a checkout's sizes, next rotation and warnings, once for each change.

An idle `rotate` and every page then read them from the checkout's row.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, astuple

from django.db import transaction

from memoryhub import __version__
from memoryhub.archive.changes import Scope, changed_between, note_change
from memoryhub.archive.checkout_progress import why_rotations_wait
from memoryhub.archive.models import Checkout, Project, SessionPart
from memoryhub.archive.models.projects import UnitSize
from memoryhub.archive.reading import batches, belonging_to, read_documents
from memoryhub.archive.waves import DigestsOnDisk, seal_digests
from memoryhub.core.errors import HubError, NotFoundError
from memoryhub.core.layout import lies_within
from memoryhub.core.notices import Notice, NoticeKind, Place, Severity, as_json
from memoryhub.formats.base import Files
from memoryhub.formats.kinds import MemoryFile
from memoryhub.formats.plan import Fate, Plan, RotationUnit, Surroundings
from memoryhub.formats.registry import classify_all, find_strays, rotation_units
from memoryhub.rotation.port import Assessment

_ASSESSED = [
    "hot_lines",
    "hot_tokens",
    "due",
    "next_rotation",
    "assessed_units",
    "known_logbooks",
    "assessed_notices",
    "assessed_from",
]


def is_assessed(checkout: Checkout) -> bool:
    return checkout.assessed_from == _basis(checkout)


def assess(checkout: Checkout) -> None:
    if is_assessed(checkout):
        return
    from memoryhub.archive.notices import damage_notices, upkeep_notices

    files = Files(_classify_again(checkout), read_documents(checkout), checkout.project.today())
    notices = _note_strays(checkout, files)
    basis, around = _basis(checkout), _surroundings(checkout)
    sizes: list[UnitSize] = []
    plans: list[Plan] = []
    for unit in _units(checkout, files.found):
        plan = _plan_or_block(checkout, unit, around)
        rotates = not unit.logbook or unit.logbook in checkout.project.chosen_logbooks
        sizes.append(_size_of(unit, plan, rotates))
        if rotates:
            plans.append(plan)
            notices += plan.notices
    heaviest = sizes[0] if sizes[0].lines else max(sizes, key=lambda size: size.tokens)
    if (checkout.hot_lines, checkout.hot_tokens) != (heaviest.lines, heaviest.tokens):
        checkout.hot_lines, checkout.hot_tokens = heaviest.lines, heaviest.tokens
        checkout.hot_sizes.create(lines=heaviest.lines, tokens=heaviest.tokens)
    foremost = min(plans, key=lambda plan: (plan.when != "blocked", not plan.trigger, not plan.before.lines))
    checkout.due = next((plan.trigger for plan in plans if plan.trigger), "")
    checkout.next_rotation = (
        foremost.when if foremost.before.lines or not heaviest.logbook else "not turned on"
    )
    logbooks = (path for path, file in files.found.items() if file.is_logbook and not file.kind.is_curated)
    checkout.known_logbooks = sorted({*checkout.known_logbooks, *logbooks})
    checkout.assessed_units = list(map(asdict, sizes))
    upkeep = upkeep_notices(checkout, _changed_since_assessed(checkout))
    checkout.assessed_notices = as_json([*damage_notices(checkout), *notices, *upkeep])
    checkout.assessed_from = basis
    checkout.save(update_fields=_ASSESSED)


def assess_folders(project: Project) -> None:
    """Assess each checkout again, after a change of settings."""
    for checkout in project.checkouts.all():
        if checkout.has_folder:
            assess(checkout)


def assessment_of(checkout: Checkout) -> Assessment:
    """Give what the job needs to know of a checkout that was just assessed."""
    project = checkout.project
    return Assessment(
        policy=project.policy,
        git=project.git_policy,
        is_primary=checkout.is_primary,
        paused=not project.auto_rotate,
        due=due_units(checkout),
        chosen=checkout.chosen_logbooks,
        hot_lines=checkout.hot_lines,
        skipped=checkout.skipped,
        notices=checkout.folder_notices,
        behind=why_rotations_wait(checkout),
    )


def due_units(checkout: Checkout) -> list[str]:
    return [unit.logbook for unit in checkout.units if unit.due]


def plan_for(checkout: Checkout, logbook: str = "", *, manual: bool = False) -> Plan:
    """Plan from the files as they were last stored."""
    found = classify_all(checkout.documents.live().values_list("path", flat=True), [logbook])
    for unit in _units(checkout, found):
        if unit.logbook == logbook:
            return unit.plan(
                _contents(checkout, unit.paths),
                _surroundings(checkout),
                checkout.project.policy,
                manual=manual,
            )
    raise NotFoundError(f"{checkout.project} has no logbook {logbook}.")


def _basis(checkout: Checkout) -> str:
    project = checkout.project
    settings = (*astuple(project.policy), sorted(project.chosen_logbooks))
    # Which log is in the future depends on the day.
    return f"{project.generation} {(__version__, str(project.today()), checkout.skipped, *settings)}"


def _changed_since_assessed(checkout: Checkout) -> Scope:
    """Give the contents that changed or, on a new day or with other settings, all of them."""
    generation, _, terms = checkout.assessed_from.partition(" ")
    since = int(generation) if terms == _basis(checkout).partition(" ")[2] else None
    return changed_between(checkout.project_id, since, checkout.project.generation)


def _classify_again(checkout: Checkout) -> dict[str, MemoryFile]:
    """Tell what each live file is. Its text, a choice or an upgrade may show it to be of another kind."""
    from memoryhub.archive.sessions import update_sessions

    kinds = dict(checkout.documents.live().values_list("path", "kind"))
    logbooks = {*checkout.known_logbooks, *checkout.project.chosen_logbooks}
    found = classify_all(kinds, logbooks, read_documents(checkout))
    if differing := [path for path, file in found.items() if file.kind.name != kinds[path]]:
        with transaction.atomic():
            Project.objects.select_for_update().get(pk=checkout.project_id)
            for path in differing:
                checkout.documents.filter(path=path).update(kind=found[path].kind.name, tier=found[path].tier)
            update_sessions(checkout, list(checkout.documents.filter(path__in=differing)))
            note_change(checkout.project)
    return found


def _note_strays(checkout: Checkout, files: Files) -> list[Notice]:
    strays = list(find_strays(files))
    if checkout.is_leading:
        _mark_strays(checkout.project, {stray.key for stray in strays})
    return [stray.notice for stray in strays if stray.notice]


def _mark_strays(project: Project, keys: set[str]) -> None:
    """Mark the sessions that go by these keys as strays, and no others."""
    parts = belonging_to(SessionPart.objects.all(), "session__project", project.pk)
    strays: set[int] = set()
    for some in batches(keys):
        strays.update(parts.filter(base_key__in=some).values_list("session", flat=True))
    marked = set(project.sessions.filter(is_stray=True).order_by().values_list("pk", flat=True))
    if strays == marked:
        return
    with transaction.atomic():
        latest, contents = Project.objects.select_for_update().get(pk=project.pk), set[str]()
        for is_stray, ids in ((True, strays - marked), (False, marked - strays)):
            for batch in batches(ids):
                project.sessions.filter(pk__in=batch).update(is_stray=is_stray)
                contents.update(parts.filter(session__in=batch).values_list("blob", flat=True))
        # If another process has changed the project meanwhile, this assessment must not pass for current.
        note_change(project if latest.generation == project.generation else latest, contents)


def _units(checkout: Checkout, found: Mapping[str, MemoryFile]) -> list[RotationUnit]:
    """Skipped files must stay put."""
    return rotation_units(
        {path: file for path, file in found.items() if not lies_within(path, checkout.skipped)}
    )


def _plan_or_block(checkout: Checkout, unit: RotationUnit, around: Surroundings) -> Plan:
    files = _contents(checkout, unit.paths)
    try:
        return unit.plan(files, around, checkout.project.policy)
    except HubError as error:
        places = tuple(Place(path) for path in unit.rewritten if path in str(error))
        notice = Notice(NoticeKind.BLOCKED, str(error), places=places, severity=Severity.ERROR)
        return Plan(size := unit.size(files), size, notices=(notice,), when="blocked")


def _size_of(unit: RotationUnit, plan: Plan, rotates: bool) -> UnitSize:
    entries = sum(item.fate is not Fate.STANDS for item in plan.outline)
    before, after = plan.before, plan.after
    return UnitSize(
        unit.logbook,
        before.lines,
        before.tokens,
        after.lines,
        after.tokens,
        entries,
        rotates,
        plan.trigger or "",
    )


def _surroundings(checkout: Checkout) -> Surroundings:
    return Surroundings(DigestsOnDisk(checkout), seal_digests(checkout.project))


def _contents(checkout: Checkout, paths: Iterable[str]) -> dict[str, bytes]:
    documents = checkout.documents.select_related("blob").order_by("path")
    return {
        each.path: each.blob.content
        for batch in batches(sorted(paths))
        for each in documents.filter(path__in=batch)
    }
