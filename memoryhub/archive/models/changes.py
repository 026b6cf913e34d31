from django.db import models

from memoryhub.archive.models.projects import Project


class ChangeNote(models.Model):
    """The contents that one generation of a project touched. Without a note, it may have touched any."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="change_notes", db_index=False)
    generation = models.PositiveBigIntegerField()
    contents = models.TextField(blank=True)  # their hashes, between spaces

    class Meta:
        constraints = [models.UniqueConstraint("project", "generation", name="one_note_a_generation")]
