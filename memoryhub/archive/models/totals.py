from django.db import models

from memoryhub.archive.models.projects import Project


class StoredTotals(models.Model):
    """A project's sums, as the background work last counted them. They hold no text."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="stored_totals")
    # The generation that they were counted from. They are used only while it is the project's.
    basis = models.TextField()
    figures = models.JSONField(default=dict)  # the fields of `totals.Totals`
