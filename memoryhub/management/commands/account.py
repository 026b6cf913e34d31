from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import transaction

from memoryhub.accounts.models import Token, User
from memoryhub.accounts.people import find_person, hub_owner, person_named
from memoryhub.accounts.tokens import revoke_token
from memoryhub.archive import team
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project, Role
from memoryhub.core.errors import NotFoundError, UsageError
from memoryhub.management.base import HubCommand

_ROLES: dict[str, Role | None] = {role.name.lower(): role for role in Role} | {"none": None}
_ROLE_HELP = "reader, curator, admin or none"
_LOCAL_URL = "http://127.0.0.1:8000"


class Command(HubCommand):
    help = (
        "Invite people, set their roles, reset a lost password, make or revoke tokens, and hand over the hub."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

        def action(name: str, summary: str) -> Any:
            return actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)

        listing = action("list", "show people with their roles and tokens")

        invite = action("invite", "print a link at which someone joins; it works once, for 7 days")
        invite.add_argument("name", metavar="NAME", help="one word, which they can change when they join")
        invite.add_argument(
            "--role", dest="roles", metavar="PROJECT=ROLE", action="append", default=[], help=_ROLE_HELP
        )

        reset = action("reset", "print a link at which someone sets a password; it works once, for a day")
        reset.add_argument("name", metavar="NAME", nargs="?", help="whose password; default: the owner's")

        role = action("role", "give, change or take away roles")
        role.add_argument("name", metavar="NAME", help="a person, as `account list` names them")
        role.add_argument("roles", metavar="PROJECT=ROLE", nargs="+", help=_ROLE_HELP)

        deactivate = action("deactivate", "stop someone's password, sessions, tokens and invitation")
        deactivate.add_argument("name", metavar="NAME", help="anyone but the owner")

        hand_over = action(
            "hand-over", "make someone the owner; the former one stays an admin of each project"
        )
        hand_over.add_argument("name", metavar="NAME", help="someone who has joined")

        token = action("token", "make a token and print it, this once")
        token.add_argument(
            "--write", action="store_true", help="let it sync, take notes and propose; default: it only reads"
        )
        token.add_argument(
            "--expires-in", dest="days", metavar="DAYS", type=int, help="how long it works; default: for ever"
        )
        reach = token.add_mutually_exclusive_group(required=True)
        reach.add_argument(
            "--project",
            dest="slugs",
            metavar="PROJECT",
            action="append",
            help="a project that it reaches; may be repeated",
        )
        reach.add_argument("--all-projects", action="store_true", help="all of theirs, now and later")

        for each in (token, action("revoke", "stop a token")):
            each.add_argument("label", metavar="LABEL", help="the token's name, such as laptop")
            each.add_argument("--user", dest="name", metavar="NAME", help="whose token; default: the owner's")
        for each in (listing, invite, reset):
            each.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *, action: str, **options: Any) -> None:
        with transaction.atomic():
            getattr(self, f"_{action.replace('-', '_')}")(**options)

    def _list(self, *, json: bool, **options: Any) -> None:
        users = User.objects.order_by("-is_owner", "username")
        listed = [
            _describe(user) for user in users.prefetch_related("memberships__project", "tokens__projects")
        ]
        if json:
            self.print_json({"people": listed})
            return
        if not listed:
            self.say("Nobody yet. `account reset` creates the owner.")
        for person in listed:
            marks = ["owner"] * person["owner"] + ["approves team memory"] * person["approves_team_memory"]
            roles = [f"{slug}={role}" for slug, role in person["roles"].items()]
            self.say(f"{person['name']}: {', '.join([person['state'], *marks, *roles])}")
            for token in person["tokens"]:
                reach = "all projects" if token["projects"] is None else " ".join(token["projects"])
                used = f"last used {token['last_used_at'][:10]}" if token["last_used_at"] else "never used"
                facts = ["write" if token["write"] else "read", reach, used]
                if token["expires_at"]:
                    facts.append(f"{'expired' if token['expired'] else 'expires'} {token['expires_at'][:10]}")
                self.say(f"  token {token['name']}: {', '.join(facts)}")

    def _invite(self, *, name: str, roles: list[str], json: bool, **options: Any) -> None:
        user = person_named(name)
        if user is None:
            user, path = team.invite(Actor.shell(), name, _parse_roles(roles))
        elif user.state == "active":
            raise UsageError(f"{user.username} has an account. For a lost password, use `account reset`.")
        else:
            path = team.new_link(Actor.shell(), user)
            for project, role in _parse_roles(roles).items():
                team.set_role(Actor.shell(), user, project, role)
        self._print_link(user, path, json)

    def _reset(self, *, name: str | None, json: bool, **options: Any) -> None:
        user = _person(name)
        if not user.is_active:
            raise UsageError(f"{user.username} is deactivated. `account invite` lets them back in.")
        self._print_link(user, team.new_link(Actor.shell(), user), json)

    def _role(self, *, name: str, roles: list[str], **options: Any) -> None:
        user = find_person(name)
        for project, role in _parse_roles(roles).items():
            team.set_role(Actor.shell(), user, project, role)
            self.say(f"{user.username} has {f'the {role.name.lower()}' if role else 'no'} role in {project}.")

    def _deactivate(self, *, name: str, **options: Any) -> None:
        user = find_person(name)
        team.deactivate(Actor.shell(), user)
        self.say(f"{user.username} can no longer sign in, by password, link or token.")

    def _hand_over(self, *, name: str, **options: Any) -> None:
        former = team.hand_over(Actor.shell(), heir := find_person(name))
        self.say(f"{heir.username} now owns the hub. {former.username} is an admin of its present projects.")

    def _token(
        self, *, label: str, name: str | None, slugs: list[str], write: bool, days: int | None, **options: Any
    ) -> None:
        projects = [Actor.shell().project(slug) for slug in slugs] if slugs else None
        self.say(team.issue_token(_person(name), label, projects, can_write=write, days=days))

    def _revoke(self, *, label: str, name: str | None, **options: Any) -> None:
        user = _person(name)
        if not (tokens := [token for token in user.tokens.unrevoked() if token.name == label]):
            raise NotFoundError(f"{user.username} has no token named {label}. `account list` shows them.")
        for token in tokens:
            revoke_token(token)
        self.say(f"Revoked {label}.")

    def _print_link(self, user: User, path: str, json: bool) -> None:
        link = (settings.PUBLIC_URL or _LOCAL_URL) + path
        if json:
            self.print_json({"name": user.username, "link": link})
        else:
            self.say(f"At this one-time link, {user.username} chooses a name and a password:\n{link}")
        if not settings.PUBLIC_URL:
            self.warn(f"MEMORYHUB_URL is not set, so the link assumes that the hub is at {_LOCAL_URL}.")


def _person(name: str | None) -> User:
    return hub_owner() if name is None else find_person(name)


def _parse_roles(pairs: list[str]) -> dict[Project, Role | None]:
    roles = {}
    for pair in pairs:
        slug, _, role = (part.strip() for part in pair.partition("="))
        if role.lower() not in _ROLES:
            raise UsageError(f"{pair} is not PROJECT=ROLE, where ROLE is {_ROLE_HELP}.")
        roles[Actor.shell().project(slug)] = _ROLES[role.lower()]
    return roles


def _describe(user: User) -> dict[str, Any]:
    return {
        "name": user.username,
        "state": user.state,
        "owner": user.is_owner,
        "approves_team_memory": user.approves_team_memory,
        "roles": {each.project.slug: Role(each.role).name.lower() for each in user.memberships.all()},
        "tokens": [_describe_token(token) for token in user.tokens.all() if not token.revoked_at],
    }


def _describe_token(token: Token) -> dict[str, Any]:
    return {
        "name": token.name,
        "write": token.can_write,
        "projects": None if token.all_projects else [project.slug for project in token.projects.all()],
        "last_used_at": token.last_used_at and token.last_used_at.isoformat(timespec="seconds"),
        "expires_at": token.expires_at and token.expires_at.isoformat(timespec="seconds"),
        "expired": token.has_expired,
    }
