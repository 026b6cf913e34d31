"""Works out a checkout's size, next rotation and warnings, once for each change.

An idle `rotate` and every page then read them from the checkout's row.
"""

from dataclasses import astuple

from memoryhub import __version__
from memoryhub.archive.behind import why_rotation_waits
from memoryhub.archive.models import Checkout
from memoryhub.archive.notices import damage_notices, upkeep_notices
from memoryhub.archive.waves import seal_digests, waves_on_disk
from memoryhub.core.checksums import wave_digest
from memoryhub.core.errors import HubError
from memoryhub.core.layout import ROTATABLE_KINDS, Tier, lies_within
from memoryhub.core.notices import Notice, NoticeKind, Place, Severity, as_json
from memoryhub.rotation.plan import Plan, Size, Surroundings, measure_hot, plan_rotation
from memoryhub.rotation.port import Assessment

_ASSESSED = ["hot_lines", "hot_tokens", "due", "next_rotation", "assessed_notices", "assessed_from"]


def rotatable_files(checkout: Checkout) -> dict[str, bytes]:
    """The live files that a rotation looks at, as they were last stored. Skipped ones must stay put."""
    live = checkout.documents.filter(absence="", kind__in=ROTATABLE_KINDS).exclude(tier=Tier.COLD)
    rows = live.order_by("path").values_list("path", "blob__data")
    return {path: bytes(data) for path, data in rows if not lies_within(path, checkout.skipped)}


def plan_for(checkout: Checkout, *, manual: bool = False, files: dict[str, bytes] | None = None) -> Plan:
    """Give `files` if you have the checkout's `rotatable_files` already."""
    waves = {name: wave_digest(hashes) for name, hashes in waves_on_disk(checkout).items()}
    files = rotatable_files(checkout) if files is None else files
    return plan_rotation(
        files, Surroundings(waves, seal_digests(checkout.project)), checkout.project.policy, manual=manual
    )


def assess(checkout: Checkout) -> None:
    project = checkout.project
    basis = repr((__version__, project.generation, checkout.skipped, *astuple(project.policy)))
    if checkout.assessed_from == basis:
        return
    files = rotatable_files(checkout)
    _note_size(checkout, measure_hot(files))
    try:
        plan = plan_for(checkout, files=files)
    except HubError as error:
        checkout.due, checkout.next_rotation = "", "blocked"
        places = tuple(Place(path) for path in files if path in str(error))
        planned = [Notice(NoticeKind.BLOCKED, str(error), places=places, severity=Severity.ERROR)]
    else:
        checkout.due, checkout.next_rotation, planned = plan.trigger or "", _when(plan), list(plan.notices)
    checkout.assessed_notices = as_json([*damage_notices(checkout), *planned, *upkeep_notices(checkout)])
    checkout.assessed_from = basis
    checkout.save(update_fields=_ASSESSED)


def assessment_of(checkout: Checkout) -> Assessment:
    """What the job needs to know of a checkout that was just assessed."""
    project = checkout.project
    return Assessment(
        policy=project.policy,
        git=project.git_policy,
        is_primary=checkout.is_primary,
        paused=not project.auto_rotate,
        may_be_due=bool(checkout.due),
        hot_lines=checkout.hot_lines,
        skipped=checkout.skipped,
        notices=checkout.folder_notices,
        behind=why_rotation_waits(checkout) if checkout.due else "",
    )


def _note_size(checkout: Checkout, size: Size) -> None:
    if (checkout.hot_lines, checkout.hot_tokens) != (size.lines, size.tokens):
        checkout.hot_lines, checkout.hot_tokens = size.lines, size.tokens
        checkout.hot_sizes.create(lines=size.lines, tokens=size.tokens)


def _when(plan: Plan) -> str:
    if plan.trigger:
        return f"due now ({plan.trigger})"
    if not plan.window:
        return "nothing to rotate"
    return f"at session {plan.next_cadence}" if plan.next_cadence else "when over a limit"
