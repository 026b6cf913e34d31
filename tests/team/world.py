"""Two projects with one of everything. Each has its name in all its text, so that a leak can be seen."""

from types import SimpleNamespace

from django.utils import timezone

from memoryhub.accounts.tokens import create_token
from memoryhub.archive.access import Actor
from memoryhub.archive.history import StoredPast
from memoryhub.archive.models import Loss, Role
from memoryhub.archive.projects import register_checkout
from memoryhub.core.text import sha256
from memoryhub.distill.entries.citations import locate_lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry, propose_entry
from memoryhub.distill.entries.scope import TEAM, Scope
from memoryhub.distill.models import Mention
from memoryhub.distill.review import verdicts
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.folders.past_reading import Content, PastCommit, PastFile
from memoryhub.search.indexing import refresh_index
from tests.projects import contents, export_checkout, ingested, numbered_sessions, rotate_checkout
from tests.web.browsing import person

# One theme, told in different words, three times in each project.
LESSON = "Root cause: the gradle daemon classpath was stale"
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


def build_world(folder):
    """The walk aims at `vault`. Its outsider is an admin of `bazaar`, which its members cannot see."""
    vault, bazaar = (
        project_with_everything(folder / "vault", 16),
        project_with_everything(folder / "bazaar", 14),
    )
    both = Scope.of(vault.project, bazaar.project)
    shared_entry = create_entry(Actor.shell(), Draft("Two projects share this.", both)).entry
    refresh_index()
    refresh_desk()
    people = {role.name.lower(): person(role.name.lower(), vault.project, role) for role in Role}
    people["outsider"] = person("outsider", bazaar.project, Role.ADMIN)
    people["owner"] = person("owner", is_owner=True)
    colleague = person("colleague", vault.project, Role.CURATOR)

    mention = Mention.objects.filter(project=vault.project, theme__isnull=False).first()
    assert Mention.objects.filter(project=bazaar.project, theme=mention.theme), "the theme spans both"
    vault.theme, vault.card = mention.theme, mention.candidate.text_hash
    vault.user_id, vault.token_id = colleague.pk, create_token(colleague, "laptop")[0].pk
    vault.step_id = verdicts.keep(
        Actor(people["owner"]), Draft("Undo me, vault.", Scope.of(vault.project))
    ).pk
    vault.shared_entry_id = shared_entry.pk
    vault.spare_checkout_id = register_checkout("colleague@desk", "/code/vault", "", vault.project).pk
    return SimpleNamespace(vault=vault, bazaar=bazaar, people=people, files=contents(vault.root))
