"""With the real model."""

import shutil
import threading

import pytest

from memoryhub.jobs.worker import Embedding
from memoryhub.search.embedder import load_embedder
from memoryhub.search.indexing import refresh_index
from memoryhub.search.model_files import DEFAULT_MODEL, POOLING_FILE, ModelUnavailableError, find_model
from memoryhub.search.models import Vector
from memoryhub.search.vectors import drop_other_vectors, embed_passages
from tests.projects import ingested, write
from tests.search.conftest import find, texts

pytestmark = pytest.mark.django_db

NOTES = [
    "Exceptions are caught at the edge of the service, and logged once.",
    "The invoice template now shows the tax number.",
    "Lunch was pizza.",
    "zx00841",
    "Bought yellow fruit for the monkeys.",
]


@pytest.fixture
def notes(tmp_path):
    files = {f"memory/2026-03-0{day}.md": note for day, note in enumerate(NOTES, 1)}
    return ingested(tmp_path / "notes", files)


def hybrid(text):
    return find(text, mode="hybrid")


def test_meaning_finds_what_shares_no_word(notes, embed):
    assert embed() == len(NOTES)
    assert find("how do we handle errors?").hits == []
    answer = hybrid("how do we handle errors?")
    assert (answer.mode, texts(answer)[0], answer.caveats) == ("hybrid", NOTES[0], [])


def test_a_rare_word_outranks_a_near_meaning(notes, embed):
    embed()
    assert texts(hybrid("why zx00841 banana"))[0] == "zx00841"


@pytest.mark.parametrize("query", ["???", "the migration of arctic terns"])
def test_a_subject_that_memory_does_not_hold(notes, embed, query):
    embed()
    answer = hybrid(query)
    assert answer.verdict.startswith("Nothing matches")
    assert all(hit.weak for hit in answer.hits)


def test_new_text_is_found_before_it_is_embedded_and_only_it_is_embedded(notes, embed):
    embed()
    ingested(notes.root, {"memory/2026-03-09.md": "Met a quokka."})
    answer = hybrid("quokka")
    assert (answer.mode, texts(answer)[0]) == ("hybrid", "Met a quokka.")
    assert "Not embedded yet" in answer.notices[0]
    assert (embed(), embed()) == (1, 0)
    assert hybrid("quokka").notices == []


def test_vectors_of_two_models_are_never_mixed(notes, embed, tmp_path, monkeypatch):
    embed()
    other = shutil.copytree(find_model(DEFAULT_MODEL), tmp_path / "m")
    tokenizer = other / "tokenizer.json"
    tokenizer.write_bytes(tokenizer.read_bytes().replace(b'"lowercase": true', b'"lowercase": false'))
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", str(other))
    answer = hybrid("pizza")
    assert (answer.mode, texts(answer)) == ("keyword", [NOTES[2]])
    assert f"nothing is embedded with {other} yet" in answer.notices[0]
    assert embed_passages(load_embedder()) == len(NOTES)
    drop_other_vectors(load_embedder().key)
    assert (hybrid("pizza").mode, Vector.objects.count()) == ("hybrid", len(NOTES))


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ("none", "switched off"),
        ("nobody/no-model", "not downloaded yet"),
        ("./a b", "neither"),
        ("", "holds no"),
    ],
)
def test_without_the_model_keywords_work_and_say_so(notes, monkeypatch, tmp_path, model, reason):
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", model or str(tmp_path))
    answer = hybrid("pizza")
    assert (answer.mode, texts(answer)) == ("keyword", [NOTES[2]])
    assert "keywords alone" in answer.notices[0]
    assert reason in answer.notices[0]


def test_a_damaged_model_is_named(tmp_path, monkeypatch):
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("damaged")
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", str(tmp_path))
    with pytest.raises(ModelUnavailableError, match="cannot be loaded"):
        load_embedder()


def test_a_worker_embeds_what_is_new_and_looks_no_further(
    notes, embedder, tmp_path, django_assert_num_queries
):
    embedding = Embedding(threading.Event())
    for number in range(3):
        ingested(tmp_path / "more", {f"memory/2026-03-0{number + 1}.md": f"Thought {number}\n"})
        refresh_index()
        embedding.embed_news()
        assert Vector.objects.count() == len(NOTES) + number + 1
    with django_assert_num_queries(1):
        embedding.embed_news()
    assert hybrid("pizza").mode == "hybrid"


def pooling_the_first_token(folder, monkeypatch):
    write(
        shutil.copytree(find_model(DEFAULT_MODEL), folder), {POOLING_FILE: '{"pooling_mode_cls_token": true}'}
    )
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", str(folder))
    return load_embedder()


def test_nor_are_vectors_of_two_poolings(notes, embed, tmp_path, monkeypatch):
    embed()
    other = pooling_the_first_token(tmp_path / "m", monkeypatch)
    assert hybrid("pizza").mode == "keyword"
    assert embed_passages(other) == len(NOTES)


def test_vectors_stored_without_their_pooling_in_the_key_are_kept(notes, embed, tmp_path, monkeypatch):
    embed()
    embed_passages(before := pooling_the_first_token(tmp_path / "before", monkeypatch))
    drop_other_vectors(before.key)
    Vector.objects.update(model=before.key_without_pooling)
    after = pooling_the_first_token(tmp_path / "after", monkeypatch)
    assert (hybrid("pizza").mode, embed_passages(after)) == ("hybrid", 0)
