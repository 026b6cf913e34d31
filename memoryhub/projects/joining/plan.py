"""Works out what joining two projects would do, and above all who would see more. It changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q

from memoryhub.accounts.models import Token, User
from memoryhub.archive.access import Actor
from memoryhub.archive.checkouts import is_gone
from memoryhub.archive.models import Checkout, Conversation, Project, Role, Rotation
from memoryhub.archive.project_settings import SETTINGS, show_value, values_of
from memoryhub.archive.screening import scrubber_of
from memoryhub.core.errors import UsageError
from memoryhub.core.text import count, sha256
from memoryhub.distill.models import Status
from memoryhub.projects.forgetting import count_entries
from memoryhub.projects.redaction.survey import holds_text


@dataclass(frozen=True)
class JoinPlan:
    """What merging `project` into `into` would do.

    The lists of sentences are for the person who confirms it.
    """

    project: Project
    into: Project

    @cached_property
    def primary(self) -> Checkout | None:
        """The primary checkout afterwards: that of `into`, unless it is gone and the other is not."""
        primaries = (each.checkouts.filter(is_primary=True).first() for each in (self.into, self.project))
        return min(filter(None, primaries), key=is_gone, default=None)

    @cached_property
    def newcomers(self) -> dict[User, Role]:
        """The members that `into` lacks. They can go on syncing, but none becomes its admin."""
        roles, present = self._roles[self.project], self._roles[self.into]
        return {user: min(role, Role.CURATOR) for user, role in roles.items() if user not in present}

    @cached_property
    def tokens(self) -> list[Token]:
        """The tokens that list `project` and reach it now. One that has lapsed must not wake up."""
        return [token for token in self._listing_tokens if self._reaches(token, self.project)]

    @cached_property
    def access(self) -> list[str]:
        """Who will read or do what they could not, or the other way round."""
        changes = [*self._people(), *self._tokens()]
        shared = Conversation.objects.filter(keeper__project__in=[self.project, self.into], is_shared=True)
        if changes and (number := shared.filter(parts__gt=0).count()):
            changes.append(
                f"That includes {count(number, 'shared conversation')}. Private ones stay private."
            )
        return changes

    @cached_property
    def moves(self) -> list[str]:
        project, into = self.project, self.into
        held = [
            count(sum(each.has_folder for each in project.checkouts.all()), "checkout"),
            count(project.documents.count(), "document"),
            count(project.sessions.count(), "session"),
            count(project.waves.values("name").distinct().count(), "wave"),
        ]
        return [
            f"{into} takes over {', '.join(held[:-1])} and {held[-1]}, with its history and entries.",
            f"The name {project} and its page addresses stop working.",
        ]

    @cached_property
    def effects(self) -> list[str]:
        """What changes for the folders and their agents."""
        return [*self._primary(), *self._last_wave(), *self._memory(), *self._seals(), *self._settings()]

    @property
    def stamp(self) -> str:
        """A hash of all that a person must see first, so that what is done is what was confirmed."""
        return sha256(repr((self.project.pk, self.into.pk, self.access, self.effects)).encode())[:16]

    @cached_property
    def _roles(self) -> dict[Project, dict[User, Role]]:
        return {
            project: {
                each.user: Role(each.role)
                for each in project.memberships.select_related("user").order_by("user__username")
            }
            for project in (self.project, self.into)
        }

    @cached_property
    def _listing_tokens(self) -> list[Token]:
        listing = Token.objects.filter(Q(projects=self.project) | Q(projects=self.into), all_projects=False)
        live = listing.live().distinct().order_by("user__username", "name")
        return list(live.select_related("user").prefetch_related("projects"))

    def _reaches(self, token: Token, project: Project) -> bool:
        has_role = token.user.is_owner or token.user in self._roles[project]
        return has_role and project in token.projects.all()

    def _people(self) -> Iterator[str]:
        before, kept = self._roles[self.project], self._roles[self.into]
        for user, role in (kept | self.newcomers).items():
            who = user.username + ("" if user.is_active else " (deactivated)")
            if user in self.newcomers:
                demoted = f", and no longer as {_a(before[user])}" if before[user] != role else ""
                yield f"{who} will newly read all of {self.into}, as {_a(role)}{demoted}."
            elif user not in before:
                yield f"{who} will newly read all of {self.project}, as {_a(role)}."
            elif before[user] != role:
                yield f"{who}, {_a(before[user])} of {self.project}, will be {_a(role)} of both."

    def _tokens(self) -> Iterator[str]:
        for token in self._listing_tokens:
            gained = [str(each) for each in (self.project, self.into) if not self._reaches(token, each)]
            is_woken = token.user in self.newcomers and self.into in token.projects.all()
            if len(gained) == 1 or is_woken:
                verb = "read and write" if token.can_write and self._may_write(token.user) else "read"
                yield f"{token.user.username}'s token {token.name} will newly {verb} {' and '.join(gained)}."

    def _may_write(self, user: User) -> bool:
        return user.is_owner or (self._roles[self.into] | self.newcomers)[user] >= Role.CURATOR

    def _primary(self) -> Iterator[str]:
        if self.primary and self.primary.project_id == self.into.pk:
            yield f"{self.primary.location} stays the primary checkout, which alone rotates by itself."
        elif self.primary:
            yield f"{self.primary.location} becomes the primary checkout, since that of {self.into} is gone."

    def _last_wave(self) -> Iterator[str]:
        rotations = Rotation.objects.filter(checkout__project__in=[self.project, self.into], undone_at=None)
        wave = rotations.values_list("wave__name", flat=True).first()
        if wave and self.primary and not self.primary.documents.present().filter(wave=wave).exists():
            yield f"It lacks the last wave, {wave}, so it may not rotate by itself until it has that."

    def _memory(self) -> Iterator[str]:
        for one, other in ((self.project, self.into), (self.into, self.project)):
            if number := one.entries.filter(status=Status.ACTIVE).exclude(projects=other).count():
                yield f"{count_entries(number)} of {one} will also be published into the folders of {other}."

    def _seals(self) -> Iterator[str]:
        kept = set(self.into.waves.values_list("name", "digest"))
        others = {name for name, _ in set(self.project.waves.values_list("name", "digest")) - kept}
        for name in sorted(others & {name for name, _ in kept}):
            yield f"The two differ on the wave {name}. Both seals are kept, and that of {self.into} is shown."

    def _settings(self) -> Iterator[str]:
        before, after = values_of(self.project), values_of(self.into)
        for name, (label, _) in SETTINGS.items():
            if before[name] != after[name]:
                old, new = (show_value(values[name]) or "empty" for values in (before, after))
                yield f"For what was {self.project}, “{label}” changes from {old} to {new}."


def plan_join(actor: Actor, project: Project, into: Project) -> JoinPlan:
    for each in (project, into):
        actor.require(Role.ADMIN, each)
    if project == into:
        raise UsageError(f"Both are {project}. Name two projects.")
    for one, other in ((project, into), (into, project)):
        if any(holds_text(each, scrubber_of([other])) for each in actor.sources(of=[one])):
            raise UsageError(f"{one} holds a text that was redacted in {other}. Redact it there first.")
    return JoinPlan(project, into)


def _a(role: Role) -> str:
    return f"{'an' if role is Role.ADMIN else 'a'} {role.label.lower()}"
