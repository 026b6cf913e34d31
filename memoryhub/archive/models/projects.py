import uuid
from dataclasses import dataclass, fields
from datetime import date, datetime
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from memoryhub.accounts.models import Token, User
from memoryhub.core.notices import Notice, NoticeKind
from memoryhub.formats.policy import Policy
from memoryhub.rotation.policy import GitPolicy
from memoryhub.tools import ANY_FILE_BYTES

_AT_LEAST_ONE = [MinValueValidator(1)]
_PERCENT = [MaxValueValidator(100)]
# The notices of text that was not stored, was lost, or cannot be shown as it is.
_ABOUT_FILES = {
    *(NoticeKind.NOT_STORED, NoticeKind.UNCLEAR_NAME, NoticeKind.FOREIGN_JOURNAL),
    *(NoticeKind.NOT_UTF8, NoticeKind.MISSING, NoticeKind.SHRANK, NoticeKind.SECRET, NoticeKind.REDACTED),
}

# The machines of checkouts that have no folder anywhere. This one's path is its project's slug.
MESSAGES_MACHINE = "(evicted messages)"
# Followed by the checkout's id, so that its path is free to be registered again, and its old machine.
DROPPED_PREFIX = "(dropped "
# In a companion's slug, after its parent's. No other slug can hold it.
COMPANION_MARK = "~"


class Hub(models.Model):
    """One row, whose id signs the memory blocks that this hub writes."""

    uuid = models.UUIDField(default=uuid.uuid4)
    demo_offered = models.BooleanField(default=False)
    # The version of the rules by which every stored content has been scanned for secrets.
    secret_rules = models.PositiveIntegerField(default=0)
    # Something was deleted that the database's own files may still hold.
    needs_purge = models.BooleanField(default=False)
    # Whose conversations those on the hub's own machine are: its owner, when they were first asked for.
    local_person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # They want no more invitations to have those kept.
    conversations_declined = models.BooleanField(default=False)

    @classmethod
    def current(cls) -> "Hub":
        return cls.objects.get_or_create(pk=1)[0]


class Project(models.Model):
    """A project or, with a `parent`, a companion that holds conversations about it: see `companions.py`."""

    slug = models.SlugField(max_length=120, unique=True, allow_unicode=True)
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="companions")
    # The only one who may read this companion. Without one, all who may read its parent do.
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="companions")
    # The git remote and sub-path, which make clones one project. Empty without a remote.
    identity = models.TextField(blank=True)
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    # Rises whenever a document, its tier or a wave changes: what is derived from them compares it.
    generation = models.PositiveBigIntegerField(default=0)
    tokens = models.ManyToManyField(Token, related_name="projects", blank=True)

    window = models.PositiveIntegerField(default=Policy.window, validators=_AT_LEAST_ONE)
    session_files_kept = models.PositiveIntegerField(null=True, blank=True, validators=_AT_LEAST_ONE)
    cadence = models.PositiveIntegerField(default=Policy.cadence, validators=_AT_LEAST_ONE)
    max_hot_lines = models.PositiveIntegerField(default=Policy.max_hot_lines, validators=_AT_LEAST_ONE)
    max_hot_tokens = models.PositiveIntegerField(default=Policy.max_hot_tokens, validators=_AT_LEAST_ONE)
    target_percent = models.PositiveIntegerField(default=Policy.target_percent, validators=_PERCENT)
    task_sessions_kept = models.PositiveIntegerField(default=Policy.task_sessions_kept)
    min_cut_percent = models.PositiveIntegerField(default=Policy.min_cut_percent, validators=_PERCENT)

    auto_rotate = models.BooleanField(default=True)
    # Names or patterns, separated by commas or spaces. Empty for the repository's default branch.
    rotation_branches = models.CharField(max_length=200, blank=True)
    auto_commit = models.BooleanField(default=False)
    waves_in_git = models.BooleanField(default=True)
    # The logbooks that people chose for rotation: by path, the branch for each checkout's id where one did.
    chosen_logbooks = models.JSONField(default=dict)
    # The real paths of the files that have a token in their name, by the paths under which they are stored.
    masked_names = models.JSONField(default=dict)
    # Off for a project that logbooks alone started, until a person says so.
    memory_block = models.BooleanField(default=True)
    team_memory = models.BooleanField(default=True)
    agents_search_cold = models.BooleanField(default=False)
    review_every_days = models.PositiveIntegerField(default=7, validators=_AT_LEAST_ONE)
    # Empty for no limit, since no tool has one on the lines of a project's file.
    memory_max_lines = models.PositiveIntegerField(null=True, blank=True, validators=_AT_LEAST_ONE)
    memory_max_bytes = models.PositiveIntegerField(default=ANY_FILE_BYTES, validators=_AT_LEAST_ONE)
    # Empty for the time zone of the hub's machine.
    time_zone = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["slug"]
        constraints = [
            models.UniqueConstraint("identity", condition=~models.Q(identity=""), name="one_project_a_remote")
        ]

    def __str__(self) -> str:
        """Its name as people know it. A companion goes by its parent's."""
        return self.slug.partition(COMPANION_MARK)[0]

    @property
    def home(self) -> "Project":
        """The project whose entries, members and settings count here."""
        return self.parent or self

    @property
    def is_private(self) -> bool:
        return self.person_id is not None

    @property
    def policy(self) -> Policy:
        return Policy(**{field.name: getattr(self, field.name) for field in fields(Policy)})

    @property
    def git_policy(self) -> GitPolicy:
        return GitPolicy(**{field.name: getattr(self, field.name) for field in fields(GitPolicy)})

    def now(self) -> datetime:
        return timezone.now().astimezone(ZoneInfo(self.time_zone or settings.TIME_ZONE))

    def today(self) -> date:
        return self.now().date()

    def leading_checkout(self) -> "Checkout":
        return max(self.checkouts.all(), key=lambda checkout: checkout.is_leading)

    def nearest_checkout(self) -> "Checkout":
        """Return a checkout on this machine, since only that can be written to, or else the leading one."""
        return self.checkouts.local().first() or self.leading_checkout()


@dataclass(frozen=True)
class UnitSize:
    """How heavy a logbook is or, without one, the ledgers, and what the rotation that is due would leave."""

    logbook: str
    lines: int
    tokens: int
    lines_after: int
    tokens_after: int
    entries: int
    # Whether cron rotates it. A logbook must have been chosen.
    rotates: bool
    # The trigger, if it would be due.
    due: str

    @property
    def tokens_saved(self) -> int:
        return self.tokens - self.tokens_after


class CheckoutQuerySet(models.QuerySet["Checkout"]):
    def local(self) -> Self:
        """Keep the folders on the hub's own machine."""
        return self.filter(machine="")

    def with_folder(self) -> Self:
        """Keep the folders on this machine and on teammates'."""
        return self.filter(models.Q(machine="") | models.Q(user__isnull=False))


class Checkout(models.Model):
    """One folder of a project on one machine."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="checkouts")
    # Empty for the hub's own machine. A teammate's is `user@name`.
    machine = models.CharField(max_length=250, blank=True)
    # Whose machine that is: no one else's token can sync as this checkout.
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="checkouts")
    path = models.TextField()
    # Its git remote and sub-path when last seen, which differ from the project's once a remote has changed.
    identity = models.TextField(blank=True)
    # Its device and inode when last read, which tell a folder that was emptied from a bare mount point.
    folder_id = models.CharField(max_length=64, blank=True)
    # The folder's stamp at its last ingest, and the host that did that: see `archive/stamps.py`.
    stamp = models.TextField(blank=True)
    read_on = models.TextField(blank=True)
    # The one checkout that rotates by itself.
    is_primary = models.BooleanField(default=False)
    # The one whose files stand for the project's: the primary, unless that is behind another.
    is_leading = models.BooleanField(default=False)
    branch = models.TextField(blank=True)
    commit = models.CharField(max_length=64, blank=True)
    # When a change was last stored or, on another machine, when it last synced.
    synced_at = models.DateTimeField(null=True)
    # When the scheduled job last ran here, and how long after the run before.
    cron_ran_at = models.DateTimeField(null=True)
    cron_gap_seconds = models.PositiveIntegerField(default=0)
    # Why the folder could not be read last time, and what in it could not.
    error = models.TextField(blank=True)
    read_notices = models.JSONField(default=list)
    # Files and folders that are there but are not stored as they are now, so must not be rotated.
    skipped = models.JSONField(default=list)

    # When git's history was last read to its end, and what that could not reach.
    history_read_at = models.DateTimeField(null=True)
    history_gaps = models.JSONField(default=list)

    # What `assess` last worked out from the stored files, and from which generation and policy.
    assessed_from = models.TextField(blank=True)
    hot_lines = models.PositiveIntegerField(default=0)
    hot_tokens = models.PositiveIntegerField(default=0)
    due = models.CharField(max_length=16, blank=True)
    next_rotation = models.TextField(blank=True)
    # The paths that were ever stored as logbooks. One that is emptied or removed is still watched.
    known_logbooks = models.JSONField(default=list)
    # The fields of a UnitSize for the ledgers, and for each logbook.
    assessed_units = models.JSONField(default=list)
    assessed_notices = models.JSONField(default=list)
    # What the last run of the job had to say.
    job_notices = models.JSONField(default=list)

    objects = CheckoutQuerySet.as_manager()

    class Meta:
        ordering = ["-is_primary", "id"]
        constraints = [
            models.UniqueConstraint("machine", "path", name="one_checkout_a_folder"),
            models.UniqueConstraint("project", condition=models.Q(is_primary=True), name="one_primary"),
        ]

    @property
    def is_local(self) -> bool:
        return not self.machine

    @property
    def has_folder(self) -> bool:
        """Whether it stands for a folder on some machine.

        False for a dropped checkout, and for the one in which the hub keeps evicted messages.
        """
        return self.is_local or ("@" in self.machine and not self.is_dropped)

    @property
    def is_in_git(self) -> bool:
        return bool(self.branch or self.commit)

    @property
    def is_dropped(self) -> bool:
        return self.machine.startswith(DROPPED_PREFIX)

    @property
    def location(self) -> str:
        return self.path if self.is_local else f"{self.machine}:{self.path}"

    @property
    def root(self) -> Path:
        if not self.is_local:
            raise ValueError(f"{self.path} is a folder of {self.machine}, not of this machine")
        return Path(self.path)

    @property
    def folder_notices(self) -> list[Notice]:
        """What holds of its files, whatever is run."""
        return [Notice.from_json(fields) for fields in (*self.read_notices, *self.assessed_notices)]

    @property
    def units(self) -> list["UnitSize"]:
        return [UnitSize(**fields) for fields in self.assessed_units]

    @property
    def logbooks(self) -> list["UnitSize"]:
        return [unit for unit in self.units if unit.logbook]

    @property
    def has_ledgers(self) -> bool:
        """Whether `hot_lines` are those of its ledgers. If not, they are those of its heaviest logbook."""
        return any(unit.lines and not unit.logbook for unit in self.units) or not self.logbooks

    @property
    def chosen_logbooks(self) -> dict[str, str | None]:
        """The chosen logbooks, each with the branch on which it was chosen here.

        The branch is None if it was chosen in another checkout.
        """
        return {path: branches.get(str(self.pk)) for path, branches in self.project.chosen_logbooks.items()}

    @property
    def last_job_notices(self) -> list[Notice]:
        return [Notice.from_json(fields) for fields in self.job_notices]

    @property
    def file_warnings(self) -> list[str]:
        return [str(notice) for notice in self.folder_notices if notice.kind in _ABOUT_FILES]

    @property
    def is_blocked(self) -> bool:
        """Whether it cannot be rotated as it is, as with conflict markers in a ledger."""
        return any(notice.kind is NoticeKind.BLOCKED for notice in self.folder_notices)


class Role(models.IntegerChoices):
    """What a member may do in a project. Each role includes the ones before it."""

    READER = 1
    CURATOR = 2
    ADMIN = 3


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint("project", "user", name="one_role_a_project")]


class Event(models.Model):
    """A line of the activity feed: who, verb, subject. Without a project, the whole team sees it."""

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="events")
    who = models.CharField(max_length=300)
    verb = models.CharField(max_length=32)
    subject = models.TextField()
    at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        ordering = ["-at", "-id"]
