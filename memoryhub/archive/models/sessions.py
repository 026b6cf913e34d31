import datetime

from django.db import models
from django.utils.formats import date_format

from memoryhub.archive.models.contents import Blob
from memoryhub.archive.models.documents import Document
from memoryhub.archive.models.projects import Project


class Session(models.Model):
    """A numbered session, a day of logs or a logbook's entry. Its facts are the best that its parts give."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="sessions")
    # "76", "13bis", "2026-03-13" or an entry's hash; "76.2" for a second session that was also numbered 76.
    key = models.CharField(max_length=32)
    number = models.IntegerField(null=True)
    day = models.DateField(null=True)
    label = models.CharField(max_length=64)
    date = models.DateField(null=True)
    type = models.TextField(blank=True)
    title = models.TextField(blank=True)
    score = models.TextField(blank=True)
    tier = models.CharField(max_length=8)  # the warmest layout.Tier in which a part lives
    # Sorts a logbook's entries, oldest first.
    position = models.CharField(max_length=64, blank=True)
    # It would pass for the latest session, and is not.
    is_stray = models.BooleanField(default=False)

    class Meta:
        ordering = [
            "is_stray",
            models.F("day").desc(nulls_last=True),
            models.F("number").desc(nulls_last=True),
            "-position",
            "-key",
        ]
        constraints = [models.UniqueConstraint("project", "key", name="one_session_a_key")]

    @property
    def name(self) -> str:
        return self.label if self.number is None else f"Session {self.label}"

    @property
    def is_named_by_date(self) -> bool:
        return self.label == str(self.date)

    @property
    def caption(self) -> str:
        """Its name and its date, or one of them where they say the same."""
        return self.caption_on(self.date)

    def caption_on(self, when: datetime.date | None) -> str:
        day = date_format(when, "j M Y") if when else ""
        return day if self.is_named_by_date else ", ".join(filter(None, [self.name, day]))


class SessionPart(models.Model):
    """One angle on a session in one document: a row, an entry or a whole file.

    Waves and clones repeat the same text; `text_hash` tells the copies.
    """

    session = models.ForeignKey(Session, models.CASCADE, related_name="parts")
    document = models.ForeignKey(Document, models.CASCADE, related_name="parts")
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="parts")
    start_line = models.PositiveIntegerField()
    end_line = models.PositiveIntegerField()
    text_hash = models.CharField(max_length=64)
    # False once the file no longer holds it: the lines are then those of an earlier revision.
    is_current = models.BooleanField(default=True)
    branch = models.TextField(blank=True)

    # The key of its session, without the ".2" that tells two of one number apart.
    base_key = models.CharField(max_length=32)
    number = models.IntegerField(null=True)
    label = models.CharField(max_length=64)
    date = models.DateField(null=True)
    type = models.TextField(blank=True)
    title = models.TextField(blank=True)
    score = models.TextField(blank=True)
    position = models.CharField(max_length=64, blank=True)

    class Meta:
        indexes = [models.Index(fields=["base_key"], name="parts_by_key")]
