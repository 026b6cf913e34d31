"""Who may use each route, written apart from the views. A route that is not here fails the walk.

`{names}` are filled in from the project in `world.py`.
"""

from base64 import b64encode
from enum import IntEnum
from typing import NamedTuple

from memoryhub.core.packing import pack


class Level(IntEnum):
    ANYONE = 0
    SIGNED_IN = 1
    READER = 2
    CURATOR = 3
    ADMIN = 4
    OWNER = 5


ANYONE, SIGNED_IN, READER, CURATOR, ADMIN, OWNER = Level


class Ask(NamedTuple):
    """A request that works from `least` up, and is refused below."""

    method: str
    least: Level
    query: str = ""
    body: dict | None = None
    parts: dict | None = None


def get(least, query="", **parts):
    return Ask("GET", least, query, None, parts)


def post(least, body=None, query="", **parts):
    return Ask("POST", least, query, body, parts)


ENTRY = {"text": "Something new.", "kind": "fact"}
IN_PROJECT = ENTRY | {"reach": "home", "home": "{slug}"}
FOLDER = {"machine": "desk", "path": "/code", "files": {}, "may_create": True}
CLONE = {"identity": "{identity}"}
SYNCED = CLONE | {"machine": "laptop", "path": "/talks"}
TALK = {"tool": "claude-code", "key": "made-up", "signature": "1"}
HELLO = b64encode(pack(b"hello")).decode()
MEMORY_FILE = "checkout={checkout_id}&path=.agents/MEMORY.md"

PAGES = {
    "sign-in": [get(ANYONE)],
    # Whoever holds the secret: test_links.py and test_people.py.
    "sign-in-link": [],
    "join": [],
    "sign-out": [post(ANYONE)],
    "account": [get(SIGNED_IN), post(SIGNED_IN, {"name": "renamed"})],
    "tokens": [get(SIGNED_IN), post(SIGNED_IN, {"name": "agent", "all_projects": "on"})],
    "revoke-token": [post(OWNER)],
    "people": [get(OWNER), post(OWNER, {"name": "newcomer"})],
    "person": [get(OWNER), post(OWNER, {"approves": "on"})],
    "person-link": [post(OWNER)],
    "deactivate": [post(OWNER)],
    "hand-over": [get(OWNER), post(OWNER)],
    "members": [get(ADMIN), post(ADMIN, {"user": "{user_id}", "role": "admin"})],
    "activity": [get(SIGNED_IN), get(SIGNED_IN, "project={slug}"), get(SIGNED_IN, "verb=distilled")],
    "portfolio": [get(SIGNED_IN)],
    "add-project": [get(OWNER), post(OWNER, {"path": "{root}"})],
    "search": [
        get(SIGNED_IN, "q=gradle+daemon"),
        get(SIGNED_IN, "q=Session&exact=1"),
        get(SIGNED_IN, "q=Tuesdays"),
        get(SIGNED_IN, "q=gradle&kind=conversation"),
        get(SIGNED_IN, "q=daemon&exact=1"),
        get(SIGNED_IN, "q=History&wave={name}"),
        get(READER, "q=gradle&project={slug}"),
    ],
    # Another project's place: test_later.py.
    "search-later": [get(SIGNED_IN, "place=1&q=gradle")],
    "project": [get(READER)],
    "sessions": [get(READER), get(READER, "show=private"), get(READER, "show=conversations&q=never")],
    "session": [
        get(READER),
        get(READER, "lines=7", key="{talk_key}"),
        get(READER, "view=turns", key="{talk_key}"),
        get(READER, "view=source", key="{talk_key}"),
    ],
    "conversations": [get(READER)],
    "keep-conversations": [post(OWNER)],
    "keep-all-conversations": [post(OWNER, {"project": "{pk}"})],
    "decline-conversations": [post(OWNER)],
    # Only for the person who brought them in, whatever their role: test_private_conversations.py.
    "stop-conversations": [],
    "share-conversations": [],
    "unshare-conversations": [],
    "remove-conversations": [],
    "share-conversation": [],
    "unshare-conversation": [],
    "remove-conversation": [],
    "conversation-records": [],
    "documents": [get(READER), get(READER, "checkout={checkout_id}"), get(READER, "show=private")],
    "document": [get(READER), get(READER, "view=history&revision={revision_id}")],
    "blob": [get(READER), get(READER, sha256="{talk_sha256}")],
    "losses": [get(READER), get(READER, "show=settled")],
    "loss": [get(READER)],
    "losses-restore": [post(ADMIN, {"losses": "{loss_id}"})],
    "losses-dismiss": [post(ADMIN, {"losses": "{loss_id}"})],
    "dropped": [get(READER)],
    "commit": [get(READER)],
    "read-history": [post(ADMIN)],
    "redact": [get(ADMIN), post(ADMIN, {"text": "Not in any file"})],
    "waves": [get(READER)],
    "wave": [get(READER)],
    "wave-file": [get(READER, path="INDEX.md")],
    "wave-download": [get(READER)],
    "wave-difference": [get(READER)],
    "wave-repair": [post(ADMIN)],
    "wave-accept": [post(ADMIN)],
    "revision-download": [get(READER)],
    "revision-restore": [post(ADMIN)],
    "rotation-undo": [post(ADMIN)],
    "rotate": [get(READER), post(CURATOR)],
    "stop-rotating": [post(CURATOR)],
    "briefing": [get(READER)],
    "project-settings": [get(READER), post(ADMIN)],
    "rename-project": [post(ADMIN, {"slug": "renamed"})],
    # Being an admin of both: test_joining.py.
    "join-project": [get(ADMIN), post(ADMIN)],
    "make-primary": [post(ADMIN)],
    # A curator's own checkout: test_checkouts.py.
    "drop-checkout": [get(ADMIN, checkout_id="{spare_checkout_id}"), post(ADMIN)],
    "distil": [
        get(SIGNED_IN),
        get(READER, "source={source}"),
        get(CURATOR, "supersedes={entry_id}"),
        get(CURATOR, "supersedes={citing_entry_id}"),
        post(SIGNED_IN, ENTRY | {"reach": "team"}),
        post(READER, ENTRY | {"reach": "team", "source": "{source}"}),
        post(CURATOR, IN_PROJECT),
        post(CURATOR, {"merge_into": "{entry_id}", "source": "{source}"}),
    ],
    "similar-entries": [post(SIGNED_IN, {"text": "Deploy on Tuesdays"}), post(SIGNED_IN, {"merge": "1"})],
    "distilled-marks": [get(SIGNED_IN, "blob={cited}")],
    "review": [
        get(SIGNED_IN),
        get(SIGNED_IN, "show=noise&period=all"),
        get(CURATOR, "project={slug}"),
        post(CURATOR, {"verdict": "skip", "project": "{slug}", "card": "{card}"}),
        post(CURATOR, {"verdict": "skip-noise"}, "project={slug}"),
    ],
    "undo-step": [post(OWNER)],
    "themes": [
        get(SIGNED_IN),
        get(SIGNED_IN, "theme={theme}"),
        get(READER, "project={slug}"),
        post(CURATOR, {"dismiss": "{theme}"}, "project={slug}"),
    ],
    "team-memory": [get(SIGNED_IN), get(SIGNED_IN, "show=proposed"), get(SIGNED_IN, "show=past")],
    "entry": [
        get(READER),
        get(READER, entry_id="{citing_entry_id}"),
        get(SIGNED_IN, entry_id="{team_entry_id}"),
        get(SIGNED_IN, entry_id="{shared_entry_id}"),
        post(CURATOR, {"action": "retire"}),
        post(OWNER, {"action": "retire"}, entry_id="{team_entry_id}"),
        post(OWNER, {"action": "retire"}, entry_id="{shared_entry_id}"),
    ],
    "recheck-entry": [
        post(CURATOR, {"action": "confirm", "version": "1"}),
        post(CURATOR, {"action": "retire", "version": "1"}),
        post(OWNER, {"action": "confirm", "version": "1"}, entry_id="{team_entry_id}"),
        post(OWNER, {"action": "retire", "version": "1"}, entry_id="{shared_entry_id}"),
    ],
    "edit-entry": [
        get(CURATOR),
        get(CURATOR, entry_id="{citing_entry_id}"),
        get(OWNER, entry_id="{shared_entry_id}"),
        post(CURATOR, IN_PROJECT | {"version": "1"}),
        post(OWNER, ENTRY | {"reach": "team", "version": "1"}),
    ],
    "publish-all": [get(SIGNED_IN)],
    "memory": [get(READER), get(READER, "show=proposed")],
    "publish": [get(READER), post(CURATOR)],
    "adopt": [get(CURATOR), post(CURATOR, {"line": "3"}, MEMORY_FILE)],
    "resolve-block": [get(CURATOR, MEMORY_FILE), post(CURATOR, {"overrule": "1"}, MEMORY_FILE)],
    "loaded": [get(READER)],
}

API = {
    "api-openapi": [get(ANYONE)],
    "api-projects": [get(SIGNED_IN)],
    "api-search": [
        get(SIGNED_IN, "q=gradle"),
        get(SIGNED_IN, "q=Tuesdays"),
        get(READER, "q=x&project={slug}"),
    ],
    "api-project": [get(READER)],
    "api-file": [get(READER, "path={path}")],
    "api-brief": [get(READER)],
    "api-session-status": [get(READER)],
    "api-notes": [post(CURATOR, {"text": "A note."})],
    "api-checkpoint": [post(CURATOR, {"sections": {"pending": "- [ ] More"}})],
    "api-proposals": [post(CURATOR, {"text": "For here."}), post(READER, {"text": "For all.", "team": True})],
    "api-sync-offer": [post(CURATOR, FOLDER | {"project": "{slug}"}), post(CURATOR, FOLDER | CLONE)],
    "api-sync-project": [get(READER, "machine=desk&path=/code&identity={identity}")],
    "api-sync-terms": [get(READER, "machine=desk&path=/code&identity={identity}")],
    "api-sync-report": [post(CURATOR, {"machine": "desk", "path": "/code", "identity": "{identity}"})],
    "api-sync-contents": [post(CURATOR, {"contents": [{"packed": HELLO}]})],
    "api-sync-conversations": [post(CURATOR, SYNCED | {"conversations": [TALK], "is_asked": True})],
    "api-sync-records": [post(CURATOR, SYNCED | {"parcels": [TALK | {"changed": 0, "additions": []}]})],
    "api-sync-personal": [post(CURATOR, SYNCED | {"files": {"CLAUDE.local.md": HELLO}})],
    # With a checkout of one's own: sync/test_history.py.
    "api-sync-commits": [],
    "api-sync-history": [],
    "api-messages": [post(CURATOR, {"messages": [{"role": "user", "content": "Hello."}]})],
}
