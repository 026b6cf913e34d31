"""Loading the real model, with a cache of the test's own."""

import hashlib
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import onnxruntime
import platformdirs
import pytest

from memoryhub.search.embedder import Embedder
from memoryhub.search.model_files import (
    DEFAULT_MODEL,
    TOKENIZER_FILE,
    find_model,
    weights_in,
)

TEXTS = ["Lunch was pizza.", "Le réseau est lent. " * 60]


@pytest.fixture
def model(embedder, tmp_path):
    return shutil.copytree(find_model(DEFAULT_MODEL), tmp_path / "model")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    return tmp_path / "cache" / "models"


def load(folder):
    return Embedder("a model", weights_in(folder), folder)


def assert_alike(one, other):
    assert (one.key, one.french_score) == (other.key, other.french_score)
    assert np.array_equal(one.embed(TEXTS), other.embed(TEXTS))


def test_the_key_and_the_vectors_are_those_of_the_models_own_files(model, cache):
    load(model)
    again, plain = load(model), load(model)
    plain._session = onnxruntime.InferenceSession(weights_in(model))
    files = weights_in(model).read_bytes() + (model / TOKENIZER_FILE).read_bytes()
    assert again.key == hashlib.sha256(files + b"3").hexdigest()[:16]
    assert_alike(again, plain)


def test_a_second_start_neither_hashes_the_weights_nor_imports_the_hubs_client(embedder):
    code = """
import sys
from memoryhub.search.embedder import load_embedder
opened = []
sys.addaudithook(lambda event, details: event == "open" and opened.append(str(details[0])))
load_embedder().embed(["pizza"])
print(any(path.endswith(".onnx") for path in opened), "huggingface_hub.file_download" in sys.modules)
"""
    command, root = [sys.executable, "-c", code], Path(__file__).parents[2]
    runs = [subprocess.run(command, cwd=root, capture_output=True, text=True, check=True) for _ in range(2)]
    assert (runs[1].stdout, runs[1].stderr) == ("False False\n", "")


def test_an_edit_that_keeps_size_and_time_is_another_model(model, cache):
    before, tokenizer = load(model), model / TOKENIZER_FILE
    stat = tokenizer.stat()
    tokenizer.write_bytes(tokenizer.read_bytes().replace(b'"lowercase": true', b'"lowercase":false'))
    os.utime(tokenizer, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert tokenizer.stat().st_size == stat.st_size
    assert load(model).key != before.key


@pytest.mark.parametrize("name", ["facts.json", "optimised.onnx", "weights"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(bytes(path.stat().st_size))])
def test_a_damaged_copy_is_made_again(embedder, model, cache, name, damage):
    load(model)
    (file,) = cache.glob(f"*/{name}")
    damage(file)
    assert_alike(load(model), embedder)
    assert any(file.read_bytes())


def test_it_loads_where_no_cache_can_be_written(embedder, model, cache):
    cache.parent.write_text("not a folder")
    assert_alike(load(model), embedder)


def test_first_starts_at_once_leave_one_copy(embedder, model, cache):
    loaded = []
    threads = [threading.Thread(target=lambda: loaded.append(load(model))) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(loaded) == 3
    for each in loaded:
        assert_alike(each, embedder)
    assert len(list(cache.iterdir())) == 1


def test_old_copies_are_removed_and_a_process_that_uses_one_goes_on(embedder, model, cache):
    first = load(model)
    (oldest,) = cache.iterdir()
    for _ in range(3):
        (model / TOKENIZER_FILE).touch()
        load(model)
    assert (len(list(cache.iterdir())), oldest.exists()) == (3, False)
    assert_alike(first, embedder)
