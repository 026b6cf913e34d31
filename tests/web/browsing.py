"""A project that has something on every page, the people who look at it, and those pages."""

from django.test import Client

from memoryhub.accounts.models import User
from tests.projects import ingested, numbered_sessions, rotate_checkout

WORKING_MEMORY = """# Move to queues

## Decisions Made
- Use one queue, because order matters.

## Pending
- [ ] Drain the old table
- [ ] Switch the writers

## Open Questions
- Who owns the alerts?

## Scratch
Kept **as written**.
"""


def person(name, project=None, role=None, **fields):
    user = User.objects.create(username=name, **fields)
    if project:
        project.memberships.create(user=user, role=role)
    return user


def client_of(user):
    client = Client()
    client.force_login(user)
    return client


def owner_client():
    return client_of(person("owner", is_owner=True))


def busy_project(root, sessions=14):
    """Rotated once, with one more session since, a daily log and two checkpoints of working memory."""
    extras = {"WORKING_MEMORY.md": WORKING_MEMORY, "memory/2026-03-02.md": "# Monday\n\n- Shipped.\n"}
    checkout = ingested(root, numbered_sessions(range(1, sessions + 1)) | extras)
    rotate_checkout(checkout, now=True)
    later = {
        f".agents/sessions/{sessions + 1:03}-more.md": f"# Session {sessions + 1}\n\nMore.\n",
        "WORKING_MEMORY.md": WORKING_MEMORY.replace("[ ] Drain", "[x] Drain"),
    }
    return ingested(root, later).project


def pages_of(project):
    wave = project.waves.last().name
    blob = project.documents.get(path=".agents/INDEX.md", checkout__is_primary=True).revisions.last().blob_id
    paths = [
        "",
        "sessions/",
        "sessions/?tier=cold&q=work",
        "sessions/2/",
        "sessions/2026-03-02/",
        "documents/",
        "documents/.agents/INDEX.md",
        "documents/.agents/INDEX.md?lines=3-5",
        "documents/.agents/INDEX.md?view=history",
        "documents/WORKING_MEMORY.md",
        f"blobs/{blob}/",
        "waves/",
        f"waves/{wave}/",
        f"waves/{wave}/files/INDEX.md",
        "rotate/",
        "settings/",
    ]
    return [f"/projects/{project.slug}/{path}" for path in paths]
