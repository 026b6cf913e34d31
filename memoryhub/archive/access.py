"""Who may see and do what. Pages, commands, search, the API and MCP all ask an Actor."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q, QuerySet

from memoryhub.accounts.models import Token, User
from memoryhub.archive.models import Event, Project, Role
from memoryhub.core.errors import ForbiddenError, NotFoundError


@dataclass(frozen=True)
class Actor:
    """A person, perhaps through a token. Make one for each request: it remembers its roles."""

    user: User | None
    token: Token | None = None

    @classmethod
    def shell(cls) -> "Actor":
        """Return the actor for the command line.

        Whoever can run our commands can read the database too, so they may do everything.
        """
        return cls(None)

    @property
    def name(self) -> str:
        if self.user is None:
            return "command line"
        return f"{self.user.username} ({self.token.name})" if self.token else self.user.username

    @property
    def can_write(self) -> bool:
        return self.token is None or self.token.can_write

    @property
    def is_owner(self) -> bool:
        """Whether the actor has the owner's rights.

        Only the owner registers paths on the server and manages people, and never by token.
        """
        return self.user is None or (self.user.is_owner and self.token is None)

    @property
    def approves_team_memory(self) -> bool:
        """Whether the actor may approve the team's entries.

        Only a person makes semantic memory, so no token does.
        """
        return self.user is None or self.is_owner or (self.user.approves_team_memory and self.token is None)

    def projects(self, role: Role = Role.READER) -> QuerySet[Project]:
        projects = Project.objects.all()
        if role > Role.READER and not self.can_write:
            return projects.none()
        if self.user and not self.user.is_owner:
            projects = projects.filter(memberships__user=self.user, memberships__role__gte=role)
        if self.token and not self.token.all_projects:
            projects = projects.filter(tokens=self.token)
        return projects

    def project(self, slug: str, role: Role = Role.READER) -> Project:
        project = None if "\0" in slug else self.projects().filter(slug=slug).first()
        if project is None:
            raise NotFoundError(f"There is no project named {slug}.")
        if role > Role.READER:
            self.require(role, project)
        return project

    def may(self, role: Role, project: Project) -> bool:
        if role > Role.READER and not self.can_write:
            return False
        return self.is_owner or self._roles.get(project.pk, 0) >= role

    def require(self, role: Role, project: Project) -> None:
        if not self.may(Role.READER, project):
            raise NotFoundError("There is no such project.")
        if not self.may(role, project):
            needed = f"the {role.label.lower()} role in {project}" if self.can_write else "a write token"
            raise ForbiddenError(f"That needs {needed}.")

    def require_owner(self) -> None:
        if not self.is_owner:
            raise ForbiddenError("Only the hub's owner may do that.")

    def events(self) -> QuerySet[Event]:
        return Event.objects.filter(Q(project=None) | Q(project__in=self.projects()))

    def record(self, verb: str, subject: str, project: Project | None) -> None:
        """Add a line to the activity feed."""
        Event.objects.create(who=self.name, verb=verb, subject=subject, project=project)

    @cached_property
    def _roles(self) -> dict[int, int]:
        if self.user is None or self.user.is_owner:
            return dict.fromkeys(self.projects().values_list("pk", flat=True), Role.ADMIN)
        return dict(self.user.memberships.filter(project__in=self.projects()).values_list("project", "role"))
