"""Decide whether a rotation is due, and which sessions it takes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from memoryhub.formats.numbered.rotation.ledger_files import Folder, measure_hot
from memoryhub.formats.numbered.rotation.move import Move, Mover
from memoryhub.formats.numbered.rotation.notices import ledger_notices, repeated_numbers, weight_notice
from memoryhub.formats.plan.model import Plan, Surroundings, Trigger
from memoryhub.formats.plan.size import Size
from memoryhub.formats.policy import Policy


def plan_rotation(
    files: Mapping[str, bytes], around: Surroundings, policy: Policy, *, manual: bool = False
) -> Plan:
    """Plan the rotation of these live documents, given by path from the project root.

    Raises HubError when a ledger has merge-conflict markers, or cannot be edited safely.
    """
    folder = Folder(files)
    live = folder.live_numbers()
    window = tuple(live[-policy.window :])
    before = measure_hot(files)
    plan = Plan(before, before, window=window)

    move = _choose_move(folder, live, Mover(folder, window, around), policy, before)
    # A session that cannot be moved must not make cadence come due at every new one.
    counted = {*window, *(move.numbers if move else ())}
    if move and (trigger := _find_trigger(move, counted, policy, before, manual)):
        plan = Plan(
            before,
            move.after,
            trigger,
            move.wave,
            move.edits,
            window=window,
            moved=tuple(sorted(move.numbers)),
        )
        counted = set(window)

    notices = [*ledger_notices(folder, around.on_disk), *repeated_numbers(folder, window)]
    if plan.after.exceeds(policy):
        notices.append(weight_notice(plan.apply(files), plan.after, policy))
    plan = replace(plan, notices=tuple(notices), next_cadence=_next_cadence(counted, policy))
    return replace(plan, when=_when(plan))


def _choose_move(folder: Folder, live: list[int], mover: Mover, policy: Policy, before: Size) -> Move | None:
    old = set(live) - set(mover.window)
    with_files = _all_but_last(policy.session_files_kept, folder.session_files.values(), mover.window)
    with_tasks = (number for archive in folder.archives for number in archive.numbers)
    spare_tasks = _all_but_last(policy.task_sessions_kept, with_tasks, mover.window)

    move = mover.move(old, set(with_files), set())
    after = move.after if move else before
    # The pointer line itself can tip a folder over its limit, which would call for a second run.
    if before.exceeds(policy) or after.exceeds(policy):
        for taken in range(1, len(spare_tasks) + 1):
            if not after.exceeds(policy, policy.target_percent):
                break
            move = mover.move(old, set(with_files), set(spare_tasks[:taken]))
            after = move.after if move else before
    return move


def _all_but_last(kept: int | None, numbers: Iterable[int], window: Sequence[int]) -> list[int]:
    ordered = sorted(set(numbers).intersection(window))
    return [] if kept is None else ordered[: max(0, len(ordered) - kept)]


def _find_trigger(
    move: Move, numbers: Collection[int], policy: Policy, before: Size, manual: bool
) -> Trigger | None:
    if manual:
        return Trigger.MANUAL
    if before.exceeds(policy) and move.after.is_worth_cutting_from(before, policy):
        return Trigger.THRESHOLD
    if not policy.cadence:
        return None
    last_multiple = max(numbers) // policy.cadence * policy.cadence
    return Trigger.CADENCE if sum(number <= last_multiple for number in numbers) > policy.window else None


def _when(plan: Plan) -> str:
    if plan.trigger:
        return f"due now ({plan.trigger})"
    if not plan.window:
        return "nothing to rotate"
    return f"at session {plan.next_cadence}" if plan.next_cadence else "when over a limit"


def _next_cadence(numbers: Collection[int], policy: Policy) -> int | None:
    """Find the session at which the cadence next calls for a rotation.

    It supposes that the coming sessions are numbered one after another.
    """
    if not policy.cadence:
        return None
    latest = max(numbers, default=0)
    earliest = latest + max(1, policy.window + 1 - len(numbers))
    return -(-earliest // policy.cadence) * policy.cadence
