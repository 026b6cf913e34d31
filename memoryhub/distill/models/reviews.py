from django.db import models
from django.utils import timezone

from memoryhub.accounts.models import User
from memoryhub.archive.models import Project
from memoryhub.distill.models.entries import Citation, MemoryEntry


class Verdict(models.TextChoices):
    KEEP = "keep", "kept"
    MERGE = "merge", "merged"
    SKIP = "skip", "skipped"
    LATER = "later", "put off"


class Step(models.Model):
    """All that one key press did, so that it can be undone."""

    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="steps")
    verdict = models.CharField(max_length=8, choices=Verdict)
    # The entry that it made or, for a merge, gave these citations.
    entry = models.ForeignKey(MemoryEntry, models.SET_NULL, null=True, related_name="steps")
    citations = models.ManyToManyField(Citation, related_name="steps")
    # Whether it settled the card on screen in the inbox, and so counts towards the batch.
    in_batch = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]


class Review(models.Model):
    """A verdict on a statement, or on a passage and so on all its statements.

    Keyed by the hash of that text, it outlives appends, rotation and a rebuilt index.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="reviews", db_index=False)
    text_hash = models.CharField(max_length=64)
    verdict = models.CharField(max_length=8, choices=Verdict)
    step = models.ForeignKey(Step, models.CASCADE, related_name="reviews")
    entry = models.ForeignKey(MemoryEntry, models.SET_NULL, null=True, related_name="reviews")
    # When a card that was put off returns.
    until = models.DateTimeField(null=True)
    who = models.CharField(max_length=300)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("project", "text_hash", name="one_review_a_text")]
        indexes = [models.Index(fields=["project", "at"], name="reviews_by_time")]
