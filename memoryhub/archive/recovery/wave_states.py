"""How each wave stands in each of a project's folders, for the pages."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum

from memoryhub.archive.models import Checkout, ColdWave, Document, Project
from memoryhub.archive.recovery.seals import Difference, allow_for_git, compare_with_seals, load_seals
from memoryhub.archive.recovery.verify import is_elsewhere
from memoryhub.archive.waves import waves_on_disk
from memoryhub.core.waves import group_by_wave


class State(StrEnum):
    """The worst comes first."""

    CHANGED = "changed"
    DELETED = "deleted"
    UNCHECKED = "unchecked"
    PARTLY = "partly"  # git keeps some of its files from the folder, and the rest match
    INTACT = "intact"
    SYNCED = "synced"  # it matched when its machine last synced
    ABSENT = "absent"


@dataclass(frozen=True)
class Copy:
    """A wave in one checkout. `why` says what kept it from being checked."""

    checkout: Checkout
    difference: Difference
    state: State
    why: str = ""


@dataclass(frozen=True)
class Standing:
    seals: list[ColdWave]
    # The worst comes first.
    copies: list[Copy]

    @property
    def state(self) -> State:
        return self.copies[0].state if self.copies else State.ABSENT

    @property
    def seal(self) -> ColdWave:
        """The seal that the folders are nearest to, or else the latest."""
        return self.copies[0].difference.seal if self.copies else self.seals[-1]


def wave_standings(
    project: Project, names: Collection[str], unread: Mapping[Checkout, str]
) -> dict[str, Standing]:
    """Compare waves with every folder, as stored. `unread` are those that could not be stored just now."""
    seals = load_seals(project, names)
    copies = defaultdict(list)
    for checkout in project.checkouts.with_folder():
        on_disk = waves_on_disk(checkout, names)
        gone = checkout.documents.filter(wave__in=names, absence=Document.Absence.DELETED)
        deleted = set(gone.values_list("wave", flat=True)) - on_disk.keys()
        for name in seals:
            difference = compare_with_seals(seals[name].items(), on_disk.get(name, {}))
            if name in on_disk:
                copies[name].append(_copy(checkout, allow_for_git(checkout, difference), unread))
            elif name in deleted and not is_elsewhere(checkout, name, checkout.branch):
                copies[name].append(Copy(checkout, difference, State.DELETED))
    worst_first = list(State).index
    return {
        name: Standing(list(seals[name]), sorted(copies[name], key=lambda copy: worst_first(copy.state)))
        for name in seals
    }


def why_unchecked(checkout: Checkout, name: str, unread: Mapping[Checkout, str]) -> str:
    """Say why what is stored of a wave may not be what its folder holds. Empty if it is."""
    # With a slash, so that a wave that was skipped whole counts too.
    skipped = group_by_wave({f"{path}/": path for path in checkout.skipped}).get(name, {})
    if reason := unread.get(checkout) or checkout.error:
        return reason
    return f"{min(skipped.values())} is not stored as it is on disk" if skipped else ""


def _copy(checkout: Checkout, difference: Difference, unread: Mapping[Checkout, str]) -> Copy:
    if difference.paths:
        return Copy(checkout, difference, State.CHANGED)
    if why := why_unchecked(checkout, difference.seal.name, unread):
        return Copy(checkout, difference, State.UNCHECKED, why)
    if difference.absent:
        return Copy(checkout, difference, State.PARTLY)
    return Copy(checkout, difference, State.INTACT if checkout.is_local else State.SYNCED)
