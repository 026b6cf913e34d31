"""Who may see and do what. Pages, commands, search, the API and MCP all ask an Actor."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q, QuerySet, Subquery

from memoryhub.accounts.models import Token, User
from memoryhub.archive.models import Conversation, Event, Hub, Project, Role
from memoryhub.core.errors import ForbiddenError, NotFoundError


@dataclass(frozen=True)
class Actor:
    """A person, perhaps through a token. Make one for each request: it remembers its roles."""

    user: User | None
    token: Token | None = None

    @classmethod
    def shell(cls) -> "Actor":
        """Return the actor for the command line.

        Whoever can run our commands can read the database too, so they may do everything but read
        a teammate's private text by accident.
        """
        return cls(None)

    @property
    def name(self) -> str:
        if self.user is None:
            return "command line"
        return f"{self.user.username} ({self.token.name})" if self.token else self.user.username

    @cached_property
    def person_id(self) -> int | None:
        """Whose private text the actor reads. For the shell, and so for an agent here, this machine's."""
        return self.user.pk if self.user else Hub.objects.values_list("local_person", flat=True).first()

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
        """Select the projects in which the actor has this role, without their companions."""
        projects = Project.objects.filter(parent=None)
        if role > Role.READER and not self.can_write:
            return projects.none()
        if self.user and not self.user.is_owner:
            projects = projects.filter(memberships__user=self.user, memberships__role__gte=role)
        if self.token and not self.token.all_projects:
            projects = projects.filter(tokens=self.token)
        return projects

    def sources(self, role: Role = Role.READER, of: Iterable[Project] | None = None) -> QuerySet[Project]:
        """Select projects, by default all, with those of their companions that the actor may read.

        Those are the shared one and their own. No role opens another person's, not even the owner's.
        """
        homes = self.projects(role).order_by()
        if of is not None:
            homes = homes.filter(pk__in=[project.parent_id or project.pk for project in of])
        readable = Q(person=None) | Q(person=self.user or Subquery(Hub.objects.values("local_person")))
        return Project.objects.filter(Q(pk__in=homes) | Q(parent__in=homes) & readable)

    def conversations(self) -> QuerySet[Conversation]:
        """Select the conversations whose transcripts the actor may read."""
        kept = Conversation.objects.filter(keeper__project__in=self.projects(), is_removed=False)
        return kept.filter(Q(is_shared=True) | Q(keeper__person=self.person_id))

    def own_conversations(self) -> QuerySet[Conversation]:
        """Select those that the actor brought in, which only they may share, remove or restore."""
        return self.conversations().filter(keeper__person=self.person_id)

    def project(self, slug: str, role: Role = Role.READER, *, or_companion: bool = False) -> Project:
        among = self.sources() if or_companion else self.projects()
        project = None if "\0" in slug else among.filter(slug=slug).first()
        if project is None:
            raise NotFoundError(f"There is no project named {slug}.")
        if role > Role.READER:
            self.require(role, project)
        return project

    def may(self, role: Role, project: Project) -> bool:
        if role > Role.READER and not self.can_write:
            return False
        if project.is_private and project.person_id != self.person_id:
            return False
        return self.is_owner or self._roles.get(project.parent_id or project.pk, 0) >= role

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
