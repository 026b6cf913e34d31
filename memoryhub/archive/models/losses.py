from typing import Self

from django.db import models

from memoryhub.archive.models.documents import Document, Revision


class LossQuerySet(models.QuerySet["Loss"]):
    def open(self) -> Self:
        return self.filter(state=Loss.State.OPEN)


class Loss(models.Model):
    """Text that left a file and went nowhere. It is open until the text is back, or a person dismisses it."""

    class State(models.TextChoices):
        OPEN = "open"
        AWAY = "away"  # it happened on a branch that is not checked out
        BACK = "back"
        DISMISSED = "dismissed"

    document = models.ForeignKey(Document, models.CASCADE, related_name="losses")
    # The last version with the text, and the one without it, which has no content if the file was deleted.
    before = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    after = models.ForeignKey(Revision, models.CASCADE, related_name="losses")
    state = models.CharField(max_length=16, choices=State, default=State.OPEN, db_index=True)

    objects = LossQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
