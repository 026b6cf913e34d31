"""Brings a hub to the state that a server and its people would have left it in."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.conf import settings
from django.db.models import Q, QuerySet
from django.test import Client

from memoryhub.accounts.people import hub_owner
from memoryhub.accounts.tokens import create_token
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project
from memoryhub.archive.reading import batches
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import retire_entry
from memoryhub.distill.entries.scope import TEAM, Scope
from memoryhub.distill.models import MemoryEntry, Mention
from memoryhub.distill.review import verdicts
from memoryhub.distill.review.places import best_places, lines_at
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.search.embedder import load_embedder
from memoryhub.search.model_files import (
    DEFAULT_MODEL,
    MODEL_FILES,
    TOKENIZER_FILE,
    ModelUnavailableError,
    find_model,
)
from memoryhub.search.models import Passage
from memoryhub.search.vectors import store_vectors, waiting_passages

# So many statements for each that is distilled: about one entry for every fifteen sessions.
_MENTIONS_AN_ENTRY = 100
_TEAM_SHARE = 10
_ACTIVE_A_SCOPE = 40


def passages() -> int:
    return Passage.objects.count()


def random_vectors() -> None:
    """Stand in for the model, which would take hours. They change what is found, not the work of finding."""
    try:
        embedder = load_embedder(download=False)
    except ModelUnavailableError:
        embedder = load_embedder(download=True)
    random = np.random.default_rng(0)
    dimensions = embedder.embed([""]).shape[1]
    for batch in _in_batches(waiting_passages(embedder.key)):
        store_vectors(batch, random.standard_normal((len(batch), dimensions), np.float32), embedder.key)


def _in_batches(passages: QuerySet[Passage]) -> Iterator[list[Passage]]:
    for ids in batches(list(passages.order_by("pk").values_list("pk", flat=True)), 2_000):
        yield list(Passage.objects.filter(pk__in=ids).order_by("pk").only("project", "text_hash"))


def model_files() -> list[str]:
    """The weights and the tokenizer, which embedding has downloaded."""
    return [str(find_model(DEFAULT_MODEL) / name) for name in (MODEL_FILES[0], TOKENIZER_FILE)]


def desk() -> None:
    """Ranks the inbox and finds the themes, as a server does in the background."""
    refresh_desk()


def entries() -> None:
    """People distil all along, and retire the older entries to keep within each file's budget."""
    actor = Actor(hub_owner())
    ids = list(Mention.objects.order_by("pk").values_list("pk", flat=True))[::_MENTIONS_AN_ENTRY]
    projects = Project.objects.in_bulk()
    for batch in batches(ids):
        mentions = list(Mention.objects.filter(pk__in=batch).select_related("candidate").order_by("pk"))
        places = best_places([mention.passage_id for mention in mentions])
        for number, mention in enumerate(mentions):
            scope = Scope.of(projects[mention.project_id]) if number % _TEAM_SHARE else TEAM
            lines = lines_at(places[mention.passage_id], mention.candidate.start, mention.candidate.end)
            verdicts.keep(actor, Draft(mention.text, scope, sources=[lines]))
    for reach in (Q(projects=None), *(Q(projects=project) for project in projects)):
        for entry in MemoryEntry.objects.filter(reach).order_by("-pk")[_ACTIVE_A_SCOPE:]:
            retire_entry(actor, entry)


def headers() -> dict[str, Any]:
    """With these, a request is the owner's, to the pages and to the API."""
    client = Client()
    client.force_login(hub_owner())
    _, secret = create_token(hub_owner(), "benchmark", can_write=True, all_projects=True)
    cookie = client.cookies[settings.SESSION_COOKIE_NAME]
    return {"Cookie": f"{cookie.key}={cookie.value}", "Authorization": f"Bearer {secret}"}
