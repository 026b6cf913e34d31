import pytest

from memoryhub.archive.access import Actor
from memoryhub.search.embedder import load_embedder
from memoryhub.search.engine import search
from memoryhub.search.indexing import refresh_index
from memoryhub.search.model_files import ModelUnavailableError
from memoryhub.search.vectors import embed_passages
from tests.support.programs import skip_missing


def find(text, **options):
    return search(Actor.shell(), text, **{"mode": "keyword", **options})


def texts(answer):
    return [hit.passage.text for hit in answer.hits]


def paths(answer):
    return [hit.place.source.path for hit in answer.hits]


@pytest.fixture
def embedder(monkeypatch):
    """The real default model."""
    monkeypatch.delenv("MEMORYHUB_EMBEDDING_MODEL", raising=False)
    try:
        return load_embedder(download=True)
    except ModelUnavailableError as error:
        return skip_missing(str(error))


@pytest.fixture
def embed(embedder):
    def embed():
        refresh_index()
        return embed_passages(embedder)

    return embed
