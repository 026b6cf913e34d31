"""Two small projects, one of each layout, and short ways to use the desk on them."""

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Role
from memoryhub.distill.entries.citations import locate_lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry
from memoryhub.distill.entries.scope import TEAM, Scope
from memoryhub.distill.models import Verdict
from memoryhub.distill.review import verdicts
from memoryhub.distill.review.inbox import Inbox
from memoryhub.distill.review.ranking import refresh_desk
from tests.projects import numbered_sessions

MEMORY = ".agents/MEMORY.md"
FIRST, SECOND, THIRD = (f".agents/sessions/{number:03}-work.md" for number in (1, 2, 3))
LOG = "memory/2026-03-09.md"
LESSON = "The payment webhook arrives twice, so its handler must be idempotent."
DECISION = "We decided to keep prices in cents because floats drifted on refunds."
PRIVATE = "Never publish a draft before the embargo of the merger has ended."

SHOP = numbered_sessions([1, 2, 3]) | {
    FIRST: f"# Session 1 — Webhooks\n\n## Lessons learned\n\n- {LESSON}\n",
    SECOND: f"# Session 2 — Prices\n\n{DECISION}\n",
    THIRD: "# Session 3 — Tidying\n\n- src/cart/total.py\n- src/cart/tax.py\n- tests/test_cart.py\n",
}
BLOG = {
    LOG: f"# Monday\n\n- {PRIVATE}\n",
    "MEMORY.md": "# Memory\n\n- Posts are written in British English.\n",
}

# One trouble, told three ways.
TELLINGS = [
    "The staging deploy failed when the Redis eviction policy dropped queued invoices overnight.",
    "Root cause of the missing receipts: Redis eviction policy was allkeys, and jobs vanished.",
    "Never share one Redis between cache and workers, since its eviction policy deletes anything.",
]


def logs(texts, start=1):
    return {f"memory/2026-02-{day:02}.md": f"# Notes\n\n{text}\n" for day, text in enumerate(texts, start)}


def draft(text, *projects, **fields):
    """For the team, unless projects are given."""
    return Draft(text, Scope.of(*projects) if projects else TEAM, **fields)


def remember(text, *projects, **fields):
    return create_entry(Actor.shell(), draft(text, *projects, **fields)).entry


def lines(project, path, start=1, end=None):
    return locate_lines(Actor.shell(), project, path, start, end)


def root_of(project):
    return project.checkouts.get().root


def memory(project, path=MEMORY):
    return (root_of(project) / path).read_text()


def rewrite(project, old, new, path=MEMORY):
    assert old in memory(project, path)
    (root_of(project) / path).write_text(memory(project, path).replace(old, new))


def published(project, path=MEMORY):
    """The items of the block, without their bullets."""
    block = memory(project, path).partition("memoryhub:begin")[2].partition("memoryhub:end")[0]
    return [line[2:] for line in block.splitlines() if line.startswith("- ")]


def inbox_of(actor, **filters):
    refresh_desk()
    return Inbox(actor.user, list(actor.sources(Role.CURATOR)), **filters)


def waiting(actor, **filters):
    """The texts in the actor's inbox, best first."""
    ranked = inbox_of(actor, **filters).candidates().order_by("-score")
    return [text or whole for text, whole in ranked.values_list("text", "passage__text")]


def pass_over(actor, project, words, verdict=Verdict.SKIP):
    """Skip or put off the project's card that holds these words."""
    refresh_desk()
    return verdicts.pass_over(actor, project, card_of(project, words).text_hash, verdict)


def card_of(project, words):
    return project.candidates.filter(text__contains=words).first()


def waits(actor, words, **filters):
    return any(words in text for text in waiting(actor, **filters))


def caught_up(client, address):
    """A page, once the background work has been done."""
    refresh_desk()
    return client.get(address)
