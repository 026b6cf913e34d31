from contextlib import suppress

from django.db import DatabaseError, models, transaction
from django.utils import timezone

from memoryhub.archive.models.projects import Project


class BriefingRequest(models.Model):
    """When a coding tool last asked for a project's briefing, on any machine."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="briefing_requests")
    tool = models.CharField(max_length=32)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint("project", "tool", name="one_request_a_tool")]

    @staticmethod
    def record(project: Project, tool: str) -> None:
        """Record a request, unless the database is busy or full: the briefing matters more."""
        with suppress(DatabaseError), transaction.atomic():
            request = BriefingRequest(project=project, tool=tool, at=timezone.now())
            BriefingRequest.objects.bulk_create(
                [request], update_conflicts=True, unique_fields=["project", "tool"], update_fields=["at"]
            )
