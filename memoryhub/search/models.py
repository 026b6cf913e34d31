"""The search index. All of it is derived from the archive, and can be dropped and rebuilt.

Passages and their ids do not outlive a rebuild: to remember one, keep its project and `text_hash`.
"""

import datetime
import uuid
from typing import Self

from django.db import models

from memoryhub.archive.models import Blob, Commit, Document, Project, Session, WaveFile

HEADING_SEPARATOR = " › "


def subject_of(context: str) -> str:
    """Give a passage's session's title, or else its topmost heading that is more than a date."""
    return next((title for title in context.split(HEADING_SEPARATOR) if any(map(str.isalpha, title))), "")


class IndexState(models.Model):
    """How far a project's index has got. Whoever writes to that index locks this row."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="index_state")
    version = models.PositiveIntegerField()  # indexing.INDEX_VERSION
    generation = models.PositiveBigIntegerField(null=True)  # the project's, once all of it is indexed
    # What is made from it, such as each machine's files, is good while these stay the same.
    build = models.UUIDField(default=uuid.uuid4)
    passages_stamp = models.UUIDField(default=uuid.uuid4)
    vectors_stamp = models.UUIDField(default=uuid.uuid4)


class IndexChange(models.Model):
    """The passages that came, went or changed places in one step. Each machine's files catch up by it."""

    state = models.ForeignKey(IndexState, models.CASCADE, related_name="changes")
    follows = models.UUIDField()  # the `passages_stamp` before it
    passages = models.TextField(blank=True)  # their ids, between spaces


class Source(models.Model):
    """One content at one path. Clones, and a wave's files on disk and in its seal, share it."""

    class State(models.TextChoices):
        """Whether a source is current, in the order in which the places of one passage are preferred."""

        CURRENT = "current"
        BRANCH = "branch", "on another branch"
        MISSING = "missing", "missing file"
        EARLIER = "earlier", "earlier version"  # only the passages that the next revision lost
        PAST = "past", "in git's history"  # the same, of a version that only git held; or a commit's message

    project = models.ForeignKey(Project, models.CASCADE, related_name="sources")
    path = models.TextField()  # from the project's root or, for a commit's message, the commit's name
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="sources")
    # At least one of the three is set.
    document = models.ForeignKey(Document, models.CASCADE, null=True, related_name="sources")
    wave_file = models.ForeignKey(WaveFile, models.CASCADE, null=True, related_name="sources")
    commit = models.ForeignKey(Commit, models.CASCADE, null=True, related_name="sources")
    kind = models.CharField(max_length=16)  # a layout.Kind
    tier = models.CharField(max_length=8)  # a layout.Tier
    wave = models.TextField(blank=True)
    state = models.CharField(max_length=8, choices=State)
    date = models.DateField(null=True)  # the one that it gives itself, as in a header
    # A hash of all that its occurrences were made from.
    fingerprint = models.CharField(max_length=64)

    @property
    def is_gone(self) -> bool:
        return self.state != self.State.CURRENT

    @property
    def is_message(self) -> bool:
        return self.document_id is None and self.wave_file_id is None

    def get_state_display(self) -> str:  # type: ignore[no-redef]
        """Name the state. A dropped checkout's file is ranked as a missing one, but did not go missing."""
        document = self.document if self.state == self.State.MISSING else None
        if document and document.absence == Document.Absence.DROPPED:
            return "dropped checkout"
        return self.State(self.state).label


class Passage(models.Model):
    """A distinct text in a project, with its secrets masked."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="passages", db_index=False)
    text_hash = models.CharField(max_length=64)
    # What filters can ask of its places: see `facets`.
    facets = models.TextField(default="")
    # The titles above it where it was first seen. They are searched and embedded with it.
    context = models.TextField(blank=True)
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint("project", "text_hash", name="one_passage_a_text")]

    @property
    def subject(self) -> str:
        return subject_of(self.context)


class OccurrenceQuerySet(models.QuerySet["Occurrence"]):
    def seen(self) -> Self:
        """Leave out the places that only git's history tells of."""
        return self.exclude(source__state=Source.State.PAST)


class Occurrence(models.Model):
    """A place where a passage stands. Without a date of its own, it has its session's or source's."""

    passage = models.ForeignKey(Passage, models.CASCADE, related_name="occurrences")
    source = models.ForeignKey(Source, models.CASCADE, related_name="occurrences")
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="occurrences")
    start_line = models.PositiveIntegerField()
    end_line = models.PositiveIntegerField()
    heading = models.TextField(blank=True)  # the path of headings, joined by HEADING_SEPARATOR
    # In a conversation, which may go on for months: the day of its turn.
    date = models.DateField(null=True)

    objects = OccurrenceQuerySet.as_manager()

    @property
    def session_date(self) -> datetime.date | None:
        """The day on which its session said it."""
        return self.date or (self.session.date if self.session else None)

    @property
    def session_caption(self) -> str:
        return self.session.caption_on(self.session_date) if self.session else ""


class Leftover(models.Model):
    """Lines that no passage holds whole: repeats, lines without a word, very long ones. For exact search."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="leftovers")
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="leftovers")
    start_line = models.PositiveIntegerField()
    end_line = models.PositiveIntegerField()
    text = models.TextField()
    date = models.DateField(null=True)

    def as_occurrence(self) -> Occurrence:
        """Give its place in the form that results have. It is not to be saved."""
        where = ("source", "session", "start_line", "end_line", "date")
        return Occurrence(**{name: getattr(self, name) for name in where})


class Vector(models.Model):
    passage = models.ForeignKey(Passage, models.CASCADE, related_name="vectors", db_index=False)
    model = models.CharField(max_length=16)  # Embedder.key
    data = models.BinaryField()  # one signed byte a dimension; only its direction matters

    class Meta:
        constraints = [models.UniqueConstraint("passage", "model", name="one_vector_a_model")]
