"""How a person uses each route that takes a form. One that is not here fails test_every_form.py.

`{names}` are filled in from the project in `world.py`, and from what `prepare` returns.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from memoryhub.accounts.models import Token, User
from memoryhub.accounts.people import set_password
from memoryhub.accounts.tokens import revoke_token
from memoryhub.archive import team
from memoryhub.archive.access import Actor
from memoryhub.archive.assess import assess_folders
from memoryhub.archive.checkouts import make_primary
from memoryhub.archive.logbooks import choose_logbooks, release_logbooks
from memoryhub.archive.models import Checkout, Conversation, Loss, Project, Role
from memoryhub.archive.naming import rename_project
from memoryhub.archive.projects import register_checkout
from memoryhub.archive.recovery.losses import dismiss_losses
from memoryhub.archive.recovery.rewrite import undo_rotation
from memoryhub.conversations.sharing import share_all, stop_keeping
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry, edit_entry
from memoryhub.distill.entries.scope import Scope
from memoryhub.distill.models import Candidate, MemoryEntry
from memoryhub.distill.review import verdicts
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.search.indexing import refresh_index
from tests.logbooks import ralph
from tests.projects import commit_all, ingested, numbered_sessions, rotate_checkout, write
from tests.support.conversations import ClaudeConversation
from tests.team.world import LESSON, bring_in

PASSWORD = "seven quiet herons"
NEW_PASSWORD = {"password": "nine loud cranes", "again": "nine loud cranes"}
CURRENT = {"current": PASSWORD}
SHELL = Actor.shell()
MEMORY = ".agents/MEMORY.md"


class Stale(NamedTuple):
    """What happens while the page is open, and words of the answer that the form then gets."""

    meanwhile: Callable
    says: str


class Use(NamedTuple):
    page: str
    button: str
    # Or else the reason why the form cannot be out of date.
    stale: Stale | str
    typed: dict | None = None
    prepare: Callable = lambda vault: None
    signed_in: bool = True


def colleague(vault):
    return User.objects.get(pk=vault.user_id)


def owner():
    return User.objects.get(is_owner=True)


def checkout(vault):
    return Checkout.objects.get(pk=vault.checkout_id)


def give_password(vault):
    set_password(colleague(vault), PASSWORD)


def give_owner_password(vault):
    set_password(owner(), PASSWORD)


def invite(vault):
    user, link = team.invite(SHELL, "newcomer", {})
    return {"link": link, "user_id": user.pk}


def join(vault):
    team.accept_link(colleague(vault).sign_in_links.get(), "newcomer", PASSWORD)


def deactivate(vault):
    team.deactivate(SHELL, colleague(vault))


def remove_role(vault):
    team.set_role(SHELL, colleague(vault), vault.project, None)


def make_admin(vault):
    team.set_role(SHELL, colleague(vault), vault.project, Role.ADMIN)


def rename_owner(vault):
    team.rename(owner(), "grace")


def pass_name_on(vault):
    rename_project(SHELL, Project.objects.get(slug="vault"), "safe")
    rename_project(SHELL, Project.objects.get(slug="bazaar"), "vault")


def choose_third_checkout(vault):
    make_primary(SHELL, register_checkout("colleague@attic", "/code/vault", "", vault.project))


def undo(vault):
    undo_rotation(SHELL, checkout(vault))


def work_on(vault, last=24):
    ingested(vault.root, numbered_sessions(range(11, last + 1), "vault"))


def rotate_and_undo(vault):
    rotate_checkout(checkout(vault), now=True)
    undo(vault)


def choose_logbook(vault):
    choose_logbooks(SHELL, ingested(vault.root, {"progress.txt": ralph()}), ["progress.txt"], "")
    assess_folders(Project.objects.get(slug="vault"))


def rewrite_session(vault):
    ingested(vault.root, {vault.path: "# Session 16\n\nRewritten.\n"})


def rewrite_session_on_disk(vault):
    write(vault.root, {vault.path: "# Session 16\n\nMore.\n"})


def dismiss_loss(vault):
    dismiss_losses(SHELL, vault.project, Loss.objects.values_list("pk", flat=True))


def pause(vault):
    Project.objects.update(auto_rotate=False)


def tamper(vault, text="Tampered.\n"):
    [file] = vault.root.glob(f"**/{vault.name}/INDEX.md")
    file.chmod(0o644)
    file.write_text(text)
    ingested(vault.root)


def commit(vault):
    commit_all(vault.root)
    ingested(vault.root)


def reword_entry(vault):
    edit_entry(SHELL, MemoryEntry.objects.get(pk=vault.entry_id), Draft("Never.", Scope.of(vault.project)), 1)


def contradict_entry(vault):
    draft = Draft("Never deploy vault on Tuesdays.", Scope.of(vault.project))
    create_entry(SHELL, draft)


def add_entry(vault, text="The vault opens at nine."):
    create_entry(SHELL, Draft(text, Scope.of(vault.project)))


def add_another_entry(vault):
    add_entry(vault, "Keys hang by the door.")


def skip_everything(vault):
    verdicts.skip_all(Actor(colleague(vault)), Candidate.objects.filter(project=vault.project))


def mention_again(vault):
    ingested(vault.root, {".agents/sessions/017-vault.md": f"# Session 17\n\n{LESSON} on a cold cache.\n"})
    refresh_index()
    refresh_desk()


def edit_memory(vault, old, new):
    ingested(vault.root, {MEMORY: (vault.root / MEMORY).read_text().replace(old, new)})


def converse(vault):
    home = Path(mkdtemp(dir=vault.home))
    talk = ClaudeConversation(home, vault.root).person("Count the coins.").agent("There are nine.")
    bring_in(owner(), checkout(vault), home)
    return {"talk": talk, "own_key": Conversation.objects.get(key=talk.key).session_key}


def converse_in_public(vault):
    made = converse(vault)
    share_all(Actor(owner()), vault.project, True)
    return made


def converse_and_stop(vault):
    converse(vault)
    stop_keeping(Actor(owner()), vault.project)


def say_more(vault):
    bring_in(owner(), checkout(vault), vault.talk.tool("Bash", {"command": "open the safe"}).home)


def remember_more(vault):
    bring_in(owner(), checkout(vault), vault.talk.auto_memory("MEMORY.md", "- Nine coins.\n").home)


OWN = "/projects/vault/conversations/"
TALK = "/projects/vault/sessions/{own_key}/"
CHANGED = "Your conversations have changed"
SETTINGS = "/projects/vault/settings/"
LOSSES = "/projects/vault/losses/"
PERSON = "/people/{user_id}/"
DIFFERENCE = "/projects/vault/waves/{name}/difference/"
ANOTHER_PROJECT = Stale(pass_name_on, "vault is now the name of another project")
TAMPERED_AGAIN = Stale(lambda vault: tamper(vault, "Again.\n"), "changed")
REWORDED = Stale(reword_entry, "It now reads: “Never.”")
UNPUBLISHED = Stale(add_another_entry, "Since you opened that page")

USES = {
    "sign-in": [
        Use(
            "/sign-in/",
            "Sign in",
            Stale(deactivate, "do not match"),
            {"name": "colleague", "password": PASSWORD},
            give_password,
            signed_in=False,
        )
    ],
    "join": [
        Use("{link}", "Join", Stale(deactivate, "was withdrawn"), NEW_PASSWORD, invite, signed_in=False)
    ],
    "sign-out": [Use("/", "Sign out", "It ends this browser's session, whatever the page showed.")],
    "account": [
        Use(
            "/account/",
            "Save",
            Stale(rename_owner, "Name is now grace"),
            CURRENT | {"name": "ada"},
            give_owner_password,
        ),
        Use(
            "/account/",
            "Save",
            "It asks for the present password.",
            CURRENT | NEW_PASSWORD,
            give_owner_password,
        ),
    ],
    "tokens": [
        Use(
            "/tokens/",
            "Make token",
            Stale(
                lambda _: team.issue_token(owner(), "desk", None, can_write=False),
                "named desk already",
            ),
            {"name": "desk", "all_projects": "on"},
        )
    ],
    "revoke-token": [
        Use(PERSON, "Revoke", Stale(lambda vault: revoke_token(Token.objects.get()), "Revoked laptop"))
    ],
    "people": [Use("/people/", "Make invitation", Stale(invite, "already named"), {"name": "newcomer"})],
    "person": [
        Use(PERSON, "Save roles", Stale(remove_role, "vault is now set to No access"), {"role-{pk}": "admin"})
    ],
    "person-link": [
        Use(PERSON, "Make a reset link", Stale(deactivate, "colleague is now deactivated")),
        Use(PERSON, "Make a reset link", Stale(lambda v: team.new_link(SHELL, colleague(v)), "A newer link")),
    ],
    "deactivate": [Use(PERSON, "Withdraw", Stale(join, "newcomer is now active"), prepare=invite)],
    "hand-over": [
        Use(
            PERSON + "hand-over/",
            "Hand over",
            Stale(deactivate, "is now deactivated"),
            CURRENT,
            give_owner_password,
        )
    ],
    "members": [
        Use(
            "/projects/vault/members/",
            "Save the role of colleague",
            Stale(remove_role, "colleague now has no role"),
            {"role": "reader"},
        ),
        Use(
            "/projects/vault/members/",
            "Add",
            Stale(make_admin, "colleague now has the admin role"),
            {"user": "{user_id}"},
            remove_role,
        ),
    ],
    "add-project": [
        Use(
            "/add-project/",
            "Find and read",
            "It shows nothing, and reads the folder as it is.",
            {"path": "{root}"},
            rewrite_session_on_disk,
        )
    ],
    "keep-all-conversations": [Use("/", "Keep my conversations", "It names the projects that it showed.")],
    "decline-conversations": [Use("/", "No thanks", "It is about no project, and changes none.")],
    "keep-conversations": [
        Use("/projects/vault/", "Keep my conversations", ANOTHER_PROJECT),
        Use(OWN, "Resume keeping", ANOTHER_PROJECT, prepare=converse_and_stop),
    ],
    "stop-conversations": [Use(OWN, "Stop keeping", ANOTHER_PROJECT, prepare=converse)],
    "share-conversations": [
        Use(OWN + "share/", "Share all", Stale(converse, CHANGED), prepare=converse),
        Use(OWN + "share/", "Share all", Stale(say_more, CHANGED), prepare=converse),
    ],
    "unshare-conversations": [Use(OWN, "Make all private", ANOTHER_PROJECT, prepare=converse_in_public)],
    "remove-conversations": [
        Use(OWN + "remove/", "Remove all", Stale(converse, CHANGED), prepare=converse),
        Use(OWN + "remove/", "Remove all", Stale(remember_more, "memory has changed"), prepare=converse),
    ],
    "share-conversation": [Use(TALK, "Share", Stale(say_more, "has gone on since"), prepare=converse)],
    "unshare-conversation": [Use(TALK, "Make private", "It only hides.", prepare=converse_in_public)],
    "remove-conversation": [
        Use(TALK + "remove/", "Remove for good", Stale(say_more, "has gone on since"), prepare=converse)
    ],
    "project-settings": [
        Use(
            SETTINGS,
            "Save settings",
            Stale(lambda _: Project.objects.update(cadence=3), "Cadence is now 3"),
            {"cadence": "7"},
        ),
        Use(SETTINGS, "Save settings", ANOTHER_PROJECT, {"cadence": "7"}),
        Use(
            SETTINGS,
            "Save settings",
            Stale(undo, "A rotation has been undone"),
            {"auto_rotate": "on"},
            pause,
        ),
    ],
    "rename-project": [Use(SETTINGS, "Rename", ANOTHER_PROJECT, {"slug": "crypt"})],
    "join-project": [
        Use(SETTINGS + "join/?into=bazaar", "Join projects", Stale(remove_role, "nothing was joined"))
    ],
    "make-primary": [Use(SETTINGS, "Make primary", Stale(choose_third_checkout, "is now colleague@attic"))],
    "drop-checkout": [
        Use(
            "/projects/vault/checkouts/{spare_checkout_id}/drop/",
            "Drop checkout",
            Stale(
                lambda vault: make_primary(SHELL, Checkout.objects.get(pk=vault.spare_checkout_id)),
                "is now colleague@desk",
            ),
        )
    ],
    "stop-rotating": [Use(SETTINGS, "Stop rotating", ANOTHER_PROJECT, prepare=choose_logbook)],
    "redact": [
        Use(SETTINGS + "redact/", "Show where > Redact for good", ANOTHER_PROJECT, {"text": "Team rule"})
    ],
    "read-history": [
        Use("/projects/vault/", "Read the history", "It only adds what git has.", prepare=commit)
    ],
    "rotate": [
        Use(
            "/projects/vault/rotate/",
            "Rotate now",
            Stale(lambda v: work_on(v, 25), "changed"),
            prepare=work_on,
        ),
        Use(
            "/projects/vault/rotate/",
            "Rotate now",
            Stale(rotate_and_undo, "has been undone"),
            prepare=work_on,
        ),
        Use(
            "/projects/vault/rotate/?logbook=progress.txt",
            "Rotate now",
            Stale(
                lambda vault: release_logbooks(SHELL, vault.project, ["progress.txt"]), "no longer rotated"
            ),
            prepare=choose_logbook,
        ),
    ],
    "rotation-undo": [Use("/projects/vault/", "Undo", Stale(undo, "undone already"))],
    "losses-restore": [Use(LOSSES, "Restore", Stale(dismiss_loss, "has dismissed"))],
    "losses-dismiss": [Use(LOSSES, "Dismiss", Stale(dismiss_loss, "dealt with"))],
    "wave-repair": [Use(DIFFERENCE, "Repair", TAMPERED_AGAIN, prepare=tamper)],
    "wave-accept": [Use(DIFFERENCE, "Accept", TAMPERED_AGAIN, prepare=tamper)],
    "revision-restore": [
        Use(
            "/projects/vault/documents/{path}?view=history&revision={revision_id}",
            "Restore",
            Stale(lambda vault: ingested(vault.root, {vault.path: "Newer work.\n"}), "has changed since"),
            prepare=rewrite_session,
        )
    ],
    "distil": [
        Use("/distil/?project=vault", "Save", "A new entry relies on nothing.", {"text": "Locks are oiled."}),
        Use("/distil/?supersedes={entry_id}", "Save", REWORDED, {"text": "Deploy on Fridays."}),
    ],
    "edit-entry": [Use("/memory/{entry_id}/edit/", "Save", REWORDED, {"text": "Deploy on Fridays."})],
    "entry": [Use("/memory/{entry_id}/", "Retire", REWORDED)],
    "recheck-entry": [Use("/projects/vault/memory/", "Confirm", REWORDED, prepare=contradict_entry)],
    "review": [Use("/review/?project=vault&period=all", "Skip", Stale(skip_everything, "already"))],
    "undo-step": [
        Use(
            "/review/?after=0",
            "Undo",
            Stale(lambda v: verdicts.undo(Actor(owner()), v.step_id), "undo"),
        )
    ],
    "themes": [Use("/themes/?theme={theme}", "Dismiss", Stale(mention_again, "has changed"))],
    "publish": [Use("/projects/vault/memory/publish/", "Publish", UNPUBLISHED, prepare=add_entry)],
    "publish-all": [Use("/publish/", "Publish", UNPUBLISHED, prepare=add_entry)],
    "adopt": [
        Use(
            "/projects/vault/memory/adopt/",
            "Adopt the ticked",
            Stale(lambda vault: edit_memory(vault, "by hand", "in haste"), "Since you opened that page"),
            {"line": "3"},
        )
    ],
    "resolve-block": [
        Use(
            "/projects/vault/memory/block/?checkout={checkout_id}&path=" + MEMORY,
            "Overrule",
            Stale(lambda vault: edit_memory(vault, "Mondays", "Sundays"), "Since you opened that page"),
            prepare=lambda vault: edit_memory(vault, "Tuesdays", "Mondays"),
        )
    ],
}
# Their POST changes nothing.
ONLY_READ = {"similar-entries"}
