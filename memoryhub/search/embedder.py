"""The local embedding model: text in, unit vectors out. Nothing but its download uses the network."""

import hashlib
import json
import os
import platform
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from memoryhub.search.french_score import score_french
from memoryhub.search.model_files import (
    DEFAULT_MODEL,
    POOLING_FILE,
    TOKENIZER_FILE,
    ModelUnavailableError,
    find_model,
    weights_in,
)
from memoryhub.search.prepared_model import PreparedModel

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

MAX_TOKENS = 256
# Raise it when the text that is embedded for a passage, or the pooling, changes.
_RECIPE = b"3"
# Raise it when the facts of a model, or the way to measure them, change.
_FACTS_VERSION = 1
_GRAPH_FILE = "optimised.onnx"

_loaded: dict[str, "Embedder"] = {}
_loading = threading.Lock()


class Embedder:
    def __init__(self, name: str, model_file: Path, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        self.name = name
        vocabulary, pooling = folder / TOKENIZER_FILE, folder / POOLING_FILE
        # A large model has its weights in files named after it.
        sources = [vocabulary, pooling, *sorted(model_file.parent.glob(f"{model_file.name}*"))]
        version = f"{_RECIPE!r} {_FACTS_VERSION} {onnxruntime.__version__} {platform.machine()}"
        prepared = PreparedModel(sources, version)

        self._pools_first_token = pooling.is_file() and json.loads(pooling.read_bytes()).get(
            "pooling_mode_cls_token"
        )
        tokenizer = Tokenizer.from_str(vocabulary.read_text(encoding="utf-8"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        try:
            facts = self._load_prepared(prepared, model_file, vocabulary)
        except Exception:  # the cache may be read-only or full, and onnxruntime's errors share no class
            self._session = _open_session(model_file)
            facts = self._measure(model_file, vocabulary)
        self.key: str = facts["key"]
        self.key_without_pooling: str = facts["key_without_pooling"]
        self.french_score: float = facts["french_score"]

    def _load_prepared(self, prepared: PreparedModel, model_file: Path, vocabulary: Path) -> dict[str, Any]:
        """Open the optimised graph and give the model's facts, first making both if this is its first use."""
        if not (facts := prepared.read_facts()):
            with prepared.drafting() as draft:
                self._session = _open_session(model_file, save_as=draft / _GRAPH_FILE)
                prepared.keep(draft, facts := self._measure(model_file, vocabulary))
                del self._session
        self._session = _open_session(prepared.folder / _GRAPH_FILE, is_optimised=True)
        return facts

    def _measure(self, model_file: Path, vocabulary: Path) -> dict[str, Any]:
        # From the files, not the name: a folder can be given another model of the same size.
        with model_file.open("rb") as weights:
            digest = hashlib.file_digest(weights, "sha256")
        digest.update(vocabulary.read_bytes() + _RECIPE)
        key_without_pooling = digest.hexdigest()[:16]
        digest.update(b"first token" if self._pools_first_token else b"")
        return {
            "key": digest.hexdigest()[:16],
            "key_without_pooling": key_without_pooling,
            "french_score": score_french(self.embed),
        }

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Embed texts one at a time: in a batch, a quantised model's answer depends on the other texts."""
        return np.stack([self._embed_one(text) for text in texts])

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        wanted = {declared.name: inputs[declared.name] for declared in self._session.get_inputs()}
        output = self._session.run(None, wanted)[0][0]
        if output.ndim == 2:
            output = output[0] if self._pools_first_token else output.mean(axis=0)
        vector: NDArray[np.float32] = (output / np.linalg.norm(output)).astype(np.float32)
        return vector


def _open_session(
    graph: Path, *, is_optimised: bool = False, save_as: Path | None = None
) -> "InferenceSession":
    from onnxruntime import GraphOptimizationLevel, InferenceSession, SessionOptions

    options = SessionOptions()
    options.log_severity_level = 4  # errors are raised, and need not be printed too
    # Idle threads would spin, and take the cores from the web server.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Higher levels are for convolutions, and tie the graph to one kind of processor.
    levels = GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_DISABLE_ALL if is_optimised else levels.ORT_ENABLE_EXTENDED
    if save_as:
        options.optimized_model_filepath = str(save_as)
        # Weights in a file of their own are mapped rather than read, and shared between processes.
        options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights")
    return InferenceSession(str(graph), options, ["CPUExecutionProvider"], enable_fallback=False)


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
