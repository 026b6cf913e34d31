"""What keeps memory true as it ages. None of it holds text, so redaction has nothing to do here."""

from django.db import models
from django.utils import timezone

from memoryhub.archive.models import Project
from memoryhub.distill.models.entries import MemoryEntry
from memoryhub.search.models import IndexState


class Confirmation(models.Model):
    """A person saw some evidence against an entry, and said that it still holds."""

    entry = models.ForeignKey(MemoryEntry, models.CASCADE, related_name="confirmations")
    evidence = models.JSONField(default=list)  # the keys of the doubts that were shown
    at = models.DateTimeField(default=timezone.now)


class LaterReading(models.Model):
    """Where a project's sessions reverse its entries. It is derived from the index, and goes with it."""

    index = models.OneToOneField(IndexState, models.CASCADE, primary_key=True, related_name="later_reading")
    # How far the passages and the hub's entries had got.
    passages_stamp = models.UUIDField()
    entries = models.CharField(max_length=100)
    # By the id of each active entry, the fields of a `reversals.Found`.
    found = models.JSONField()


class NamedFile(models.Model):
    """A file that an entry names: one that is gone, or one that only the hub would miss."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="named_files")
    digest = models.CharField(max_length=16)  # of the name
    gone_on = models.DateField(null=True)
    commit = models.CharField(max_length=64, blank=True)  # that deleted it

    class Meta:
        constraints = [models.UniqueConstraint("project", "digest", name="one_named_file_a_digest")]


class ReviewReminder(models.Model):
    """Cron has said that the review of this day is due."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="review_reminders")
    due_on = models.DateField()

    class Meta:
        constraints = [models.UniqueConstraint("project", "due_on", name="one_reminder_a_review")]
