"""The local embedding model: text in, unit vectors out. Nothing but its download uses the network."""

import hashlib
import json
import os
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memoryhub.search.model_files import (
    DEFAULT_MODEL,
    POOLING_FILE,
    TOKENIZER_FILE,
    ModelUnavailableError,
    find_model,
    weights_in,
)

MAX_TOKENS = 256
# Raise it when the text that is embedded for a passage, or the pooling, changes.
_RECIPE = b"3"

_loaded: dict[str, "Embedder"] = {}
_loading = threading.Lock()


class Embedder:
    def __init__(self, name: str, model_file: Path, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        weights, vocabulary = model_file.read_bytes(), (folder / TOKENIZER_FILE).read_bytes()
        self.name = name
        pooling = folder / POOLING_FILE
        self._pools_first_token = pooling.is_file() and json.loads(pooling.read_bytes()).get(
            "pooling_mode_cls_token"
        )
        # From the files, not the name: a folder can be given another model of the same size.
        digest = hashlib.sha256(weights)
        digest.update(vocabulary + _RECIPE)
        self.key_without_pooling = digest.hexdigest()[:16]
        digest.update(b"first token" if self._pools_first_token else b"")
        self.key = digest.hexdigest()[:16]

        tokenizer = Tokenizer.from_str(vocabulary.decode())
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Idle threads would spin, and take the cores from the web server.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(model_file), options, ["CPUExecutionProvider"])
        self._input_names = [declared.name for declared in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Embed texts one at a time: in a batch, a quantised model's answer depends on the other texts."""
        return np.stack([self._embed_one(text) for text in texts])

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: inputs[name] for name in self._input_names})[0][0]
        if output.ndim == 2:
            output = output[0] if self._pools_first_token else output.mean(axis=0)
        vector: NDArray[np.float32] = (output / np.linalg.norm(output)).astype(np.float32)
        return vector


def load_embedder(*, download: bool = False) -> Embedder:
    """The configured model, loaded once in a process. Without `download`, the network is never used."""
    name = os.environ.get("MEMORYHUB_EMBEDDING_MODEL") or DEFAULT_MODEL
    if name.lower() == "none":
        raise ModelUnavailableError("Search by meaning is switched off by MEMORYHUB_EMBEDDING_MODEL.")
    if name not in _loaded:
        folder = find_model(name, download)
        with _loading:
            _loaded[name] = _loaded.get(name) or _open(name, folder)
    return _loaded[name]


def _open(name: str, folder: Path) -> Embedder:
    if not (model_file := weights_in(folder)):
        raise ModelUnavailableError(f"{folder} holds no {TOKENIZER_FILE} with a model.onnx.")
    try:
        return Embedder(name, model_file, folder)
    except Exception as error:  # onnxruntime's and tokenizers' errors share no narrower class
        raise ModelUnavailableError(f"The model in {folder} cannot be loaded: {error}") from error
