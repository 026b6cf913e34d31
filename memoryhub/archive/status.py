"""Where projects stand, in a number of queries that does not grow with them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Count, Exists, OuterRef

from memoryhub.archive.assess import assess
from memoryhub.archive.losses.listing import ListedLoss, listed, loss_notices, losses_of
from memoryhub.archive.models import Checkout, ColdWave, Loss, Project, Session
from memoryhub.archive.scheduling import primary_notices, with_right_to_sync
from memoryhub.archive.totals import Totals, totals_of
from memoryhub.core.notices import OF_LOSSES, Notice, NoticeKind, Severity, as_json, sentences

_STOPPAGES = {
    NoticeKind.BLOCK_HELD: "Memory block on hold",
    NoticeKind.OVER_BUDGET: "Memory over budget",
    NoticeKind.CORRECTED: "Adopted line corrected",
}


@dataclass
class ProjectStatus:
    project: Project
    checkouts: list[Checkout]
    totals: Totals
    waves: int
    latest_session: Session | None
    # What the job last said in the primary checkout, or would say now.
    job_notices: list[Notice]
    losses: list[ListedLoss]

    @property
    def bytes_by_tier(self) -> dict[str, int]:
        return self.totals.bytes_by_tier

    @property
    def documents(self) -> int:
        return self.totals.documents

    @property
    def sessions(self) -> int:
        return self.totals.sessions

    @property
    def checkout(self) -> Checkout:
        """The leading one, whose sizes stand for the project."""
        return max(self.checkouts, key=lambda checkout: checkout.is_leading)

    @property
    def primary(self) -> Checkout:
        return self.checkouts[0]

    @property
    def notices(self) -> list[Notice]:
        """The primary's, and of the other checkouts what is lost, unreadable or unlike its seal."""
        primary, *others = self.checkouts
        found = [*primary_notices(primary, others), *self.job_notices, *loss_notices(self.losses)]
        found += (notice for notice in primary.folder_notices if notice.kind not in OF_LOSSES)
        for other in others:
            found += [Notice(NoticeKind.UNREADABLE, other.error)] if other.error else []
            found += [
                replace(notice, message=f"{notice.message}, in {other.location}")
                for notice in other.folder_notices
                if notice.kind is NoticeKind.WAVE_CHANGED and notice not in found
            ]
        return list({str(notice): notice for notice in found if str(notice) != primary.error}.values())

    @property
    def memory_stoppage(self) -> str:
        """Say in a few words why entries do not reach the agents' files, if they do not."""
        kinds = {notice.kind for notice in self.job_notices}
        return next((words for kind, words in _STOPPAGES.items() if kind in kinds), "")

    @property
    def warnings(self) -> list[str]:
        return sentences(self.notices)

    @property
    def problems(self) -> list[str]:
        """The warnings that are more than notes."""
        return sentences([notice for notice in self.notices if notice.severity is not Severity.NOTE])

    @property
    def next_rotation(self) -> str:
        paused = "" if self.project.auto_rotate else "paused; otherwise "
        return paused + self.checkout.next_rotation

    def as_json(self) -> dict[str, Any]:
        return {
            "slug": self.project.slug,
            "path": self.primary.path,
            "hot_lines": self.checkout.hot_lines,
            "hot_tokens": self.checkout.hot_tokens,
            "max_hot_lines": self.project.max_hot_lines,
            "max_hot_tokens": self.project.max_hot_tokens,
            "logbooks": [
                {
                    "path": each.logbook,
                    "entries": each.entries,
                    "lines": each.lines,
                    "tokens": each.tokens,
                    "tokens_saved": each.tokens_saved,
                    "chosen": each.rotates,
                }
                for each in self.checkout.logbooks
            ],
            "documents": self.documents,
            "sessions": self.sessions,
            "waves": self.waves,
            "latest_session": self.latest_session.label if self.latest_session else None,
            "due": self.checkout.due or None,
            "paused": not self.project.auto_rotate,
            "warnings": self.warnings,
            "notices": as_json(self.notices),
            "losses": [loss.as_json() for loss in self.losses],
            "cron_ran_at": self.primary.cron_ran_at
            and self.primary.cron_ran_at.isoformat(timespec="seconds"),
            "error": self.primary.error or None,
        }


def project_statuses(projects: Iterable[Project]) -> list[ProjectStatus]:
    """From the database alone: no folder is read."""
    projects = list(projects)
    checkouts = defaultdict(list)
    own_checkouts = Checkout.objects.filter(project__in=projects).select_related("project")
    has_losses = Exists(Loss.objects.open().filter(document__checkout=OuterRef("pk")))
    losing = []
    for checkout in with_right_to_sync(own_checkouts.annotate(has_losses=has_losses)):
        if checkout.has_losses:  # type: ignore[attr-defined]
            losing.append(checkout.project)
        if checkout.synced_at and checkout.has_folder and not checkout.assessed_from:
            assess(checkout)  # a migration has discarded what was derived
        checkouts[checkout.project_id].append(checkout)

    totals = totals_of(projects)
    own_waves = ColdWave.objects.filter(project__in=projects).order_by()
    waves = dict(own_waves.values_list("project").annotate(Count("name", distinct=True)))
    last_ones = Session.objects.filter(pk__in=[each.latest_session_id for each in totals.values()])
    latest = {session.project_id: session for session in last_ones.order_by()}
    losses = defaultdict(list)
    for loss in listed(losses_of(losing).open()):
        losses[loss.document.project_id].append(loss)
    return [
        ProjectStatus(
            project=project,
            checkouts=checkouts[project.pk],
            totals=totals[project.pk],
            waves=waves.get(project.pk, 0),
            latest_session=latest.get(project.pk),
            job_notices=checkouts[project.pk][0].last_job_notices,
            losses=losses[project.pk],
        )
        for project in projects
        if checkouts[project.pk] and project.pk in totals
    ]
