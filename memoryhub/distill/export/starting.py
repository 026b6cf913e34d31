"""A person's word that a project gets the memory block."""

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project, Role
from memoryhub.archive.project_settings import change_settings
from memoryhub.distill.export.preview import preview_first_export
from memoryhub.distill.export.seen import require_as_seen


def start_publishing(actor: Actor, project: Project, stamp: str) -> None:
    """Turn a project's block on, if it would be the one that was previewed under this stamp."""
    actor.require(Role.ADMIN, project)
    require_as_seen(project, stamp, preview_first_export(project).shown)
    change_settings(actor, project, {"memory_block": True})
