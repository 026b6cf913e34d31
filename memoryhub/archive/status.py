"""Where projects stand, in a number of queries that does not grow with them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, Subquery, Sum

from memoryhub.archive.assess import assess
from memoryhub.archive.losses.listing import ListedLoss, listed, loss_notices, losses_of
from memoryhub.archive.models import Checkout, ColdWave, Document, Loss, Project, Session
from memoryhub.archive.scheduling import primary_notices, with_right_to_sync
from memoryhub.core.layout import Tier
from memoryhub.core.notices import OF_LOSSES, Notice, NoticeKind, as_json, sentences
from memoryhub.formats.checklist import COMPACTION_TITLE

_STOPPAGES = {
    NoticeKind.BLOCK_HELD: "Memory block on hold",
    NoticeKind.OVER_BUDGET: "Memory over budget",
    NoticeKind.CORRECTED: "Adopted line corrected",
}


@dataclass
class ProjectStatus:
    project: Project
    checkouts: list[Checkout]
    bytes_by_tier: dict[str, int]
    documents: int
    sessions: int
    waves: int
    latest_session: Session | None
    # What the job last said in the primary checkout, or would say now.
    job_notices: list[Notice]
    losses: list[ListedLoss]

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

    sizes = {project.pk: {tier.value: 0 for tier in Tier} for project in projects}
    documents: Counter[int] = Counter()
    present = Document.objects.present().filter(project__in=projects, checkout__is_leading=True)
    for pk, tier, files, size in present.values_list("project", "tier").annotate(
        Count("pk"), Sum("blob__size")
    ):
        sizes[pk][tier] = int(size)
        documents[pk] += files

    own_sessions = Session.objects.filter(project__in=projects).order_by()
    sessions = dict(own_sessions.values_list("project").annotate(Count("pk")))
    own_waves = ColdWave.objects.filter(project__in=projects).order_by()
    waves = dict(own_waves.values_list("project").annotate(Count("name", distinct=True)))
    latest = _latest_sessions(projects)
    losses = defaultdict(list)
    for loss in listed(losses_of(losing).open()):
        losses[loss.document.project_id].append(loss)
    return [
        ProjectStatus(
            project=project,
            checkouts=checkouts[project.pk],
            bytes_by_tier=sizes[project.pk],
            documents=documents[project.pk],
            sessions=sessions.get(project.pk, 0),
            waves=waves.get(project.pk, 0),
            latest_session=latest.get(project.pk),
            job_notices=checkouts[project.pk][0].last_job_notices,
            losses=losses[project.pk],
        )
        for project in projects
        if checkouts[project.pk]
    ]


def _latest_sessions(projects: list[Project]) -> dict[int, Session]:
    """Find each project's latest session. It may keep several formats, each with a last one."""
    own = Session.objects.filter(project=OuterRef("pk"), is_stray=False)
    chosen = Project.objects.filter(pk__in=[each.pk for each in projects])
    last_ones = Q()
    for of_one_format in (Q(number__isnull=False), Q(day__isnull=False), ~Q(position="")):
        last_ones |= Q(pk__in=chosen.values(id_=Subquery(own.filter(of_one_format).values("pk")[:1])))
    latest: dict[int, Session] = {}
    for session in Session.objects.filter(last_ones).order_by(F("number").desc(nulls_last=True), "position"):
        rival = latest.get(session.project_id)
        if not rival or rival.title.endswith(COMPACTION_TITLE) or _follows(session, rival):
            latest[session.project_id] = session
    return latest


def _follows(session: Session, rival: Session) -> bool:
    if session.title.endswith(COMPACTION_TITLE):
        return False
    return bool(session.date and not (rival.date and rival.date >= session.date))
