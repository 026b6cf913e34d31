"""Who is on the team, with which roles and tokens. The pages and the `account` command share this."""

from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from memoryhub.accounts import people
from memoryhub.accounts.links import password_path, use_up
from memoryhub.accounts.models import SignInLink, Token, User
from memoryhub.accounts.tokens import create_token
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Checkout, Project, Role
from memoryhub.core.errors import ConflictError, NotFoundError, UsageError


@transaction.atomic
def invite(actor: Actor, name: str, roles: Mapping[Project, Role | None]) -> tuple[User, str]:
    """Invite a person. Returns the newcomer, and the path of their link."""
    actor.require_owner()
    user = people.add_person(name)
    actor.record("invited", user.username, None)
    for project, role in roles.items():
        set_role(actor, user, project, role)
    return user, password_path(user)


@transaction.atomic
def new_link(actor: Actor, user: User) -> str:
    """Issue a link at which a user sets a password, and return its path.

    It invites someone who was deactivated back.
    """
    actor.require_owner()
    people.lock_person(user)
    if not user.is_active:
        user.is_active = user.is_invited = True
        user.save(update_fields=["is_active", "is_invited"])
        actor.record("invited", user.username, None)
    return password_path(user)


@transaction.atomic
def accept_link(link: SignInLink, name: str, password: str) -> None:
    people.lock_person(user := link.user)
    if not use_up(link):
        raise NotFoundError("That link has been used. Each works once.")
    rename(user, name)
    people.set_password(user, password)
    if user.is_invited:
        user.is_invited = False
        user.save(update_fields=["is_invited"])
        Actor(user).record("joined", "the hub", None)


@transaction.atomic
def rename(user: User, name: str) -> None:
    people.lock_person(user)
    before = user.username
    people.rename(user, name)
    if user.username == before:
        return
    # Their synced checkouts are known as `name@host`, and must not pass to whoever takes the old name.
    for checkout in Checkout.objects.filter(machine__startswith=f"{before}@"):
        holder, _, host = checkout.machine.rpartition("@")
        if holder == before:
            checkout.machine = f"{user.username}@{host}"
            checkout.save(update_fields=["machine"])
    # The feed keeps names as they were, so it also tells who became whom.
    Actor(user).record("changed", f"their name from {before}", None)


@transaction.atomic
def deactivate(actor: Actor, user: User) -> None:
    """Deactivate a user, or withdraw an invitation that was never used.

    Their password, sessions, links and tokens stop for good. What they wrote stays, and their roles.
    """
    actor.require_owner()
    people.lock_person(user)
    if user.is_owner:
        raise UsageError("The hub's owner cannot be deactivated.")
    if user.is_invited and user.last_login is None and not user.tokens.exists():
        actor.record("withdrew", f"the invitation of {user.username}", None)
        user.delete()
    elif user.is_active:
        user.is_active = False
        user.save(update_fields=["is_active"])
        people.set_password(user, None)
        user.tokens.unrevoked().update(revoked_at=timezone.now())
        user.keepers.update(shares_all=False)
        actor.record("deactivated", user.username, None)


@transaction.atomic
def set_role(actor: Actor, user: User, project: Project, role: Role | None) -> None:
    """Give a user a role in a project. None takes them out of the project."""
    actor.require(Role.ADMIN, project)
    people.lock_person(user)
    if user.is_owner:
        raise UsageError("The hub's owner is an admin of every project.")
    membership = project.memberships.filter(user=user)
    if role is None or role < Role.CURATOR:
        # Those of the hub's own machine keep coming, and their person may no longer share them.
        project.keepers.filter(person=user).update(shares_all=False)
    if role is None:
        if membership.delete()[0]:
            actor.record("removed", user.username, project)
    elif not membership.filter(role=role).exists():
        project.memberships.update_or_create(user=user, defaults={"role": role})
        actor.record("gave", f"{user.username} the {role.label.lower()} role", project)


def set_approver(actor: Actor, user: User, approves: bool) -> None:
    actor.require_owner()
    if user.approves_team_memory != approves:
        user.approves_team_memory = approves
        user.save(update_fields=["approves_team_memory"])
        actor.record("named" if approves else "removed", f"{user.username} as approver of team memory", None)


def obstacle_to_owning(user: User) -> str:
    """Say why the hub cannot be handed to someone, if it cannot."""
    if user.is_owner:
        return f"{user.username} owns the hub already."
    if user.state != "active":
        return (
            f"{user.username} is {user.state}. Only someone who has joined, and can sign in, can own the hub."
        )
    return ""


@transaction.atomic
def hand_over(actor: Actor, heir: User) -> User:
    """Make someone else the hub's owner, and return the former one.

    They keep their rights in the present projects, so that their tokens and synced folders go on working.
    """
    actor.require_owner()
    people.lock_person(heir)
    people.lock_person(former := actor.user or people.hub_owner())
    if not former.is_owner:
        raise ConflictError("The hub has just been handed to someone else.")
    if obstacle := obstacle_to_owning(heir):
        raise UsageError(obstacle)
    for project in Actor.shell().projects():
        project.memberships.update_or_create(user=former, defaults={"role": Role.ADMIN})
    heir.memberships.all().delete()
    # Whoever was given a reset link for them could otherwise take the hub.
    heir.sign_in_links.all().delete()
    former.is_owner, former.approves_team_memory, heir.is_owner = False, True, True
    former.save(update_fields=["is_owner", "approves_team_memory"])
    heir.save(update_fields=["is_owner"])
    actor.record("handed", f"the hub from {former.username} to {heir.username}", None)
    return former


def live_tokens(user: User) -> QuerySet[Token]:
    return user.tokens.live().order_by("-pk")


@transaction.atomic
def issue_token(
    user: User, name: str, projects: Sequence[Project] | None, *, can_write: bool, days: int | None = None
) -> str:
    """Create a token for a user, and return its secret.

    With None for `projects`, it follows the user into each project that they join. It takes the
    place of an expired one of its name.
    """
    # Locked, so that it takes turns with a deactivation, and with another token of this name.
    if not User.objects.select_for_update().filter(pk=user.pk, is_active=True).first():
        raise UsageError(f"{user.username} is deactivated.")
    for project in projects or []:
        if not Actor(user).may(Role.READER, project):
            raise UsageError(f"{user.username} has no role in {project}, so the token could not reach it.")
    token, secret = create_token(user, name, can_write=can_write, all_projects=projects is None, days=days)
    if live_tokens(user).filter(name=token.name).count() > 1:
        raise UsageError(f"There is a token named {token.name} already. Revoke it, or choose another name.")
    user.tokens.unrevoked().filter(name=token.name).exclude(pk=token.pk).update(revoked_at=timezone.now())
    token.projects.set(projects or [])
    return secret
