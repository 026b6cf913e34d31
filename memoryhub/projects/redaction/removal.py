"""Removes a text: from the database in one transaction, then from the folders, then from the free pages.

After a kill the hub already refuses the text, and names the files that still hold it. A second run ends it.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache

from django.db import IntegrityError, transaction
from django.db.models import F, Q

from memoryhub.archive.access import Actor
from memoryhub.archive.assess import assess_folders
from memoryhub.archive.blobs import BlobWriter, delete_unused_blobs
from memoryhub.archive.changes import note_change
from memoryhub.archive.erasing import erasing, held_contents, purge_database
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.logbooks import logbooks_to_read
from memoryhub.archive.models import (
    Blob,
    Checkout,
    Commit,
    Conversation,
    Event,
    Project,
    Replacement,
    Revision,
    Role,
    SessionPart,
    WaveFile,
)
from memoryhub.archive.reading import batches
from memoryhub.archive.rewriting import Rewording, replace_in_project, reword
from memoryhub.archive.screening import masked_name, scrubber_of
from memoryhub.archive.sessions import read_parts_again
from memoryhub.conversations.scrubbing import scrub_records
from memoryhub.core.errors import HubError
from memoryhub.core.layout import CHECKSUMS_FILE
from memoryhub.core.memory_items import fingerprint
from memoryhub.core.notices import NoticeKind
from memoryhub.core.redacting import Scrubber, with_new_checksums
from memoryhub.core.secrets import MASK
from memoryhub.core.text import sha256
from memoryhub.distill.models import EntryChange
from memoryhub.distill.review.statements import pair_statements
from memoryhub.folders.disk import ProjectBusyError, project_lock
from memoryhub.folders.scrubbing import scrub_folder
from memoryhub.formats.conversation.transcript import is_transcript
from memoryhub.jobs.local_archive import LocalArchive
from memoryhub.projects.redaction.survey import Survey, entries_within_reach
from memoryhub.rotation.job import finish_interrupted_work
from memoryhub.search.indexing import drop_index
from memoryhub.search.models import IndexState

_CHECKOUT_TEXTS = [
    *("branch", "error", "read_notices", "skipped", "next_rotation", "known_logbooks"),
    *("assessed_from", "assessed_units", "assessed_notices", "job_notices", "history_gaps"),
]


@dataclass
class Redacted:
    contents: int = 0
    files: int = 0
    # What on this machine could not be cleared, each with its reason.
    failures: list[str] = field(default_factory=list)
    # Teammates' checkouts whose files hold the text.
    clones: list[str] = field(default_factory=list)


def redact(actor: Actor, survey: Survey) -> Redacted:
    """Remove the text that was surveyed, and any that was redacted before and has come back to a folder."""
    project, done = survey.project, Redacted()
    actor.require(Role.ADMIN, project)
    with ExitStack() as locks:
        folders = list(_settled_folders(actor, project, locks, done))
        try:
            _clear_database(actor, survey, done)
        except IntegrityError as error:
            raise HubError("Two files would have the same name, so nothing was changed.") from error
        for checkout in folders:
            _clear_folder(checkout, done)
    assess_folders(project)
    transaction.on_commit(purge_database)
    return done


def _settled_folders(actor: Actor, project: Project, locks: ExitStack, done: Redacted) -> Iterator[Checkout]:
    """Lock and store each folder. An interrupted rotation is finished, since its journal holds copies."""
    for checkout in project.checkouts.local().order_by("pk"):
        try:
            locks.enter_context(project_lock(checkout.root))
            finish_interrupted_work(LocalArchive(checkout, actor))
            ingest_checkout(checkout)
        except ProjectBusyError:
            raise
        except HubError as error:
            done.failures.append(f"{checkout.path}: {error}")
        else:
            yield checkout


def _clear_database(actor: Actor, survey: Survey, done: Redacted) -> None:
    project = survey.project
    with erasing(actor.name, project):
        # In the order in which indexing takes these locks.
        list(IndexState.objects.select_for_update().filter(project=project))
        project.refresh_from_db(from_queryset=Project.objects.select_for_update())
        project.redactions.create(who=actor.name, traces=survey.scrubber.traces)
        scrubber = scrubber_of([project])
        scrub = cache(scrubber.text)
        replaced = _store_replacements(project, scrubber)
        holders = project.documents.present().filter(checkout__user__isnull=False).select_related("checkout")
        done.contents = len(replaced)
        done.clones = sorted({each.checkout.location for each in holders if each.blob_id in replaced})

        _carry_verdicts(project, scrubber)
        drop_index([project])
        names = {path: real for path, real in project.masked_names.items() if scrub(real) != real}
        replace_in_project(project, replaced, lambda path: masked_name(scrub(names.get(path, path))))
        project.masked_names = {
            path: real for path, real in project.masked_names.items() if path not in names
        }
        project.save(update_fields=["masked_names"])
        Replacement.objects.bulk_create(
            Replacement(project=project, digest=old, blob_id=new) for old, new in replaced.items()
        )
        # A session without a heading takes its title from its file's name.
        renamed = SessionPart.objects.filter(session__project=project, document__path__contains=MASK)
        read_parts_again(project, {*replaced.values(), *renamed.values_list("blob", flat=True)})
        _reword_rows(actor, project, scrub)
        delete_unused_blobs(replaced)
        note_change(project)
        done.contents += _clear_conversations(project, scrubber, scrub)
        actor.record("redacted", "a text", project)


def _clear_conversations(project: Project, scrubber: Scrubber, scrub: Rewording) -> int:
    """Clear everyone's records and transcripts. Returns how many versions of the shared ones changed."""
    conversations, shared = Conversation.objects.filter(keeper__project=project), 0
    scrub_records(conversations, scrubber)
    reword(conversations, ["title", "problem", "reading"], scrub)
    for companion in project.companions.all():
        replaced = _store_replacements(companion, scrubber)
        _carry_verdicts(companion, scrubber)
        drop_index([companion])
        replace_in_project(companion, replaced, lambda path: path if is_transcript(path) else scrub(path))
        read_parts_again(companion, set(replaced.values()))
        reword(Event.objects.filter(project=companion), ["subject"], scrub)
        delete_unused_blobs(replaced)
        note_change(companion)
        shared += 0 if companion.is_private else len(replaced)
    return shared


def _store_replacements(project: Project, scrubber: Scrubber) -> dict[str, str]:
    """Store each content that changes, and map the old hashes to the new."""
    writer, replaced, former = BlobWriter(), {}, None
    for batch in batches(held_contents(project), 16):
        blobs = Blob.objects.in_bulk(batch)
        for digest in batch:
            if (scrubbed := scrubber.content(blobs[digest].content)) != blobs[digest].content:
                replaced[digest] = former = writer.add(scrubbed, former)
    writer.flush()
    # A wave that was first seen after an earlier redaction lists the hashes from before that.
    known = {old: replaced.get(new, new) for old, new in project.replacements.values_list("digest", "blob")}
    lists = {
        *WaveFile.objects.filter(wave__project=project, path=CHECKSUMS_FILE).values_list("blob", flat=True),
        *Revision.with_past.filter(document__project=project, document__path__endswith=f"/{CHECKSUMS_FILE}")
        .exclude(blob=None)
        .values_list("blob", flat=True),
    }
    known |= replaced
    for digest in lists:
        listing = Blob.objects.get(pk=digest).content
        if (new := with_new_checksums(scrubber.content(listing), known)) != listing:
            replaced[digest] = writer.add(new)
    writer.flush()
    return replaced


def _carry_verdicts(project: Project, scrubber: Scrubber) -> None:
    """Keep what was reviewed out of the inbox, though its text changes."""
    if not (reviewed := set(project.reviews.values_list("text_hash", flat=True))):
        return
    for passage in project.passages.iterator():
        if (scrubbed := scrubber.text(passage.text)) == passage.text:
            continue
        renamed = {passage.text_hash: sha256(scrubbed.encode()), **pair_statements(passage.text, scrubbed)}
        for old, new in renamed.items():
            if old in reviewed and new not in reviewed:
                project.reviews.filter(text_hash=old).update(text_hash=new)
                reviewed ^= {old, new}


def _reword_rows(actor: Actor, project: Project, scrub: Rewording) -> None:
    facts = ["label", "type", "title", "score"]
    reword(SessionPart.objects.filter(session__project=project), [*facts, "branch"], scrub)
    reword(project.sessions.all(), facts, scrub)
    reword(Revision.with_past.filter(document__project=project).exclude(branch=""), ["branch"], scrub)
    reword(Commit.objects.filter(checkout__project=project), ["author"], scrub)
    reword(project.checkouts.all(), _CHECKOUT_TEXTS, scrub)
    reword(Project.objects.filter(pk=project.pk), ["chosen_logbooks"], scrub)
    entries = entries_within_reach(actor, project)
    for pk, text in list(entries.values_list("pk", "text")):
        if scrub(text) != text:
            entries.filter(pk=pk).update(text=scrub(text), version=F("version") + 1)
    wordings = EntryChange.objects.filter(entry__in=entries)
    for pk, text in list(wordings.values_list("pk", "text")):
        if scrub(text) != text:
            wordings.filter(pk=pk).update(text=scrub(text), fingerprint=fingerprint(scrub(text)))
    # An entry that is shared has its line in other projects' feeds too.
    feeds = Q(project=project) | Q(project__entries__in=entries)
    if actor.approves_team_memory:
        feeds |= Q(project=None)
    reword(Event.objects.filter(pk__in=Event.objects.filter(feeds).values("pk")), ["subject"], scrub)


def _clear_folder(checkout: Checkout, done: Redacted) -> None:
    project = checkout.project
    replaced = dict(project.replacements.values_list("digest", "blob"))
    try:
        logbooks = logbooks_to_read(checkout, checkout.root)
        done.files += len(scrub_folder(checkout.root, scrubber_of([project]), logbooks, replaced))
        ingest_checkout(checkout)
    except HubError as error:
        done.failures.append(f"{checkout.path}: {scrubber_of([project]).text(str(error))}")
    else:
        unread = (notice for notice in checkout.folder_notices if notice.kind is NoticeKind.NOT_STORED)
        done.failures += (f"{checkout.path}: {notice.message}" for notice in unread)
