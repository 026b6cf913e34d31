"""Two projects with one of everything. Each has its name in all its text, so that a leak can be seen."""

from datetime import timedelta
from types import SimpleNamespace

from django.utils import timezone

from memoryhub.accounts.tokens import create_token
from memoryhub.archive.access import Actor
from memoryhub.archive.history import StoredPast
from memoryhub.archive.models import Checkout, Conversation, Keeper, Loss, Role
from memoryhub.archive.projects import register_checkout
from memoryhub.conversations.keeping import Keeping
from memoryhub.conversations.sharing import share
from memoryhub.core.text import sha256
from memoryhub.distill.entries.citations import locate_lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry, propose_entry
from memoryhub.distill.entries.scope import TEAM, Scope
from memoryhub.distill.models import Mention
from memoryhub.distill.review import verdicts
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.folders.conversations import Shelves
from memoryhub.folders.past_reading import Content, PastCommit, PastFile
from memoryhub.search.indexing import refresh_index
from memoryhub.tools.conversations.registry import SHELVES
from tests.projects import contents, export_checkout, ingested, numbered_sessions, rotate_checkout
from tests.support.conversations import ClaudeConversation
from tests.web.browsing import person

# One theme, told in different words, three times in each project.
LESSON = "Root cause: the gradle daemon classpath was stale"
# It is in all that is private to `colleague`, and nowhere else.
TELLTALE = "quokka"
OCCASIONS = {
    "vault": ["after upgrading kotlin", "during nightly packaging", "while signing releases"],
    "bazaar": ["when switching branches", "inside docker runners", "once plugins moved"],
}


def project_with_everything(root, last_session):
    name, numbers = root.name, range(1, last_session + 1)
    files = numbered_sessions(numbers, name) | {
        "WORKING_MEMORY.md": f"# {name}\n\n## Decisions Made\n- Use one {name} queue.\n",
        ".agents/MEMORY.md": f"# Memory\n\n- Written by hand for {name}.\n",
    }
    for n, when in zip(numbers[-3:], OCCASIONS[name], strict=True):
        files[f".agents/sessions/{n:03}-{name}.md"] = (
            f"# Session {n} — {name}\n\n{LESSON} {when} in {name}.\n"
        )
    ingested(root, files | {".agents/notes.md": f"Lost from {name}.\n"})
    checkout = ingested(root, {".agents/notes.md": ""})
    rotate_checkout(checkout, now=True)
    project, shell = checkout.project, Actor.shell()
    project.identity = f"example.org/repository-{last_session}"
    project.save(update_fields=["identity"])
    message, sha = f"Tidy {name}".encode(), f"{last_session:040}"
    files = [PastFile(".agents/gone.md", sha256(message), 0o644, "")]
    commit = PastCommit(sha, f"{name} author", timezone.now(), sha256(message), True, files)
    StoredPast(shell, checkout).keep([commit], {sha256(message): Content(message)})
    path = f".agents/sessions/{last_session:03}-{name}.md"
    cited = locate_lines(shell, project, f".agents/sessions/{last_session - 5:03}-{name}.md")
    own = Scope.of(project)
    entry = create_entry(shell, Draft(f"Deploy {name} on Tuesdays.", own, sources=[cited])).entry
    propose_entry(shell, Draft(f"Perhaps retire the {name} queue.", own))
    team_entry = create_entry(shell, Draft(f"Team rule {last_session}.", TEAM, sources=[cited])).entry
    export_checkout(checkout)
    document = project.documents.get(path=path)
    return SimpleNamespace(
        project=project,
        slug=name,
        pk=project.pk,
        root=root,
        sha=sha,
        identity=project.identity,
        path=path,
        key=f"{last_session}",
        sha256=document.blob_id,
        cited=cited.blob_id,
        name=project.waves.get().name,
        checkout_id=checkout.pk,
        revision_id=document.revisions.get().pk,
        rotation_id=checkout.rotations.get().pk,
        loss_id=Loss.objects.get(document__project=project).pk,
        entry_id=entry.pk,
        team_entry_id=team_entry.pk,
        source=f"{name}:{document.blob_id}:1-3",
    )


def bring_in(person, checkout, home):
    """Keeps what the tools have in this home about a folder, as that person's."""
    keeper, _ = Keeper.objects.get_or_create(project=checkout.project, person=person)
    places = {tool: str(shelf.usual_place({"HOME": str(home)})) for tool, shelf in SHELVES.items()}
    Shelves(places, [checkout.root], []).gather([checkout.root], [], Keeping(keeper, [checkout]))


def conversations_of(person, vault, home):
    """One that is shared, and all that is private: a conversation, auto memory, and an entry's citations."""
    actor, checkout = Actor(person), Checkout.objects.get(pk=vault.checkout_id)
    public = ClaudeConversation(home, vault.root).person("Oil the vault hinges.").agent("They are oiled.")
    secret = ClaudeConversation(home, vault.root, at=timezone.now() - timedelta(days=9))
    secret.person(f"No, never let the {TELLTALE} near the gradle daemon.").agent(
        f"{LESSON} for the {TELLTALE}."
    )
    secret.tool("Bash", {"command": f"feed {TELLTALE}"}, error=f"No {TELLTALE} here")
    secret.auto_memory(f"{TELLTALE}.md", f"# Pets\n\n- The {TELLTALE} dislikes the gradle daemon.\n")
    bring_in(person, checkout, home)
    share(actor, Conversation.objects.get(key=public.key), True)
    companion = vault.project.companions.get(person=person)
    transcript, memory = (companion.documents.get(kind=kind) for kind in ("conversation", "personal"))
    cited = [locate_lines(actor, companion, each.path) for each in (transcript, memory)]
    entry = create_entry(
        actor, Draft("Keep pets out of the vault.", Scope.of(vault.project), sources=cited)
    ).entry
    vault.citing_entry_id = entry.pk
    vault.talk_key = Conversation.objects.get(key=public.key).session_key
    vault.talk_sha256 = vault.project.companions.get(person=None).documents.get().blob_id
    return SimpleNamespace(
        person=person,
        slug=companion.slug,
        conversation=Conversation.objects.get(key=secret.key),
        documents=[transcript, memory],
    )


def build_world(folder):
    """The walk aims at `vault`. Its outsider is an admin of `bazaar`, which its members cannot see."""
    vault, bazaar = (
        project_with_everything(folder / "vault", 16),
        project_with_everything(folder / "bazaar", 14),
    )
    both = Scope.of(vault.project, bazaar.project)
    shared_entry = create_entry(Actor.shell(), Draft("Two projects share this.", both)).entry
    people = {role.name.lower(): person(role.name.lower(), vault.project, role) for role in Role}
    people["outsider"] = person("outsider", bazaar.project, Role.ADMIN)
    people["owner"] = person("owner", is_owner=True)
    colleague = person("colleague", vault.project, Role.CURATOR)
    private = conversations_of(colleague, vault, folder / "colleague")
    refresh_index()
    refresh_desk()

    mention = Mention.objects.filter(project=vault.project, theme__isnull=False).first()
    assert Mention.objects.filter(project=bazaar.project, theme=mention.theme), "the theme spans both"
    vault.theme, vault.card = mention.theme, mention.candidate.text_hash
    vault.user_id, vault.token_id = colleague.pk, create_token(colleague, "laptop")[0].pk
    vault.step_id = verdicts.keep(
        Actor(people["owner"]), Draft("Undo me, vault.", Scope.of(vault.project))
    ).pk
    vault.shared_entry_id = shared_entry.pk
    vault.spare_checkout_id = register_checkout("colleague@desk", "/code/vault", "", vault.project).pk
    for name in ("curator", "admin", "owner"):
        synced = register_checkout(f"{name}@laptop", "/talks", "", vault.project)
        Checkout.objects.filter(pk=synced.pk).update(user=people[name])
    vault.home = folder / "home"
    (vault.home / ".claude/projects").mkdir(parents=True)
    return SimpleNamespace(
        vault=vault, bazaar=bazaar, people=people, private=private, files=contents(vault.root)
    )
