from typing import Any

from django.core.management.base import CommandParser

from memoryhub.archive.access import Actor
from memoryhub.archive.erasing import forget_project
from memoryhub.archive.models import Project
from memoryhub.archive.projects import select_projects
from memoryhub.core.errors import HubError, UsageError
from memoryhub.management.base import HubCommand
from memoryhub.projects.forgetting import describe_losses


class Command(HubCommand):
    help = "Remove a project, with its history, waves and entries, from the hub. Its folder is not touched."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("projects", metavar="PROJECT", nargs="*", help="a slug or a path")
        parser.add_argument("--demo", action="store_true", help="forget every demo project")
        parser.add_argument("--yes", action="store_true", help="do not ask")

    def handle(self, *, projects: list[str], demo: bool, yes: bool, **options: Any) -> None:
        if not projects and not demo:
            raise UsageError("Name a project, or give --demo.")
        chosen = select_projects(projects, register=False) if projects else []
        chosen += [each for each in Project.objects.filter(is_demo=True) if demo and each not in chosen]
        if not chosen:
            self.say("The hub holds no demo project.")
        elif not yes and not self._confirmed(chosen):
            raise HubError("Nothing was forgotten. Answer yes, or give --yes.")
        for project, losses in zip(chosen, describe_losses(chosen), strict=True):
            forget_project(Actor.shell(), project)
            self.say(f"Forgot {project}: {losses} Its folder is as it was.")

    def _confirmed(self, projects: list[Project]) -> bool:
        for project, losses in zip(projects, describe_losses(projects), strict=True):
            self.say(f"{project}: {losses}")
        return self.confirm("What only the hub holds will be gone for good. Forget?")
