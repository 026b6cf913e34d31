"""Finds an embedding model's files, all of one commit, and downloads them if asked."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from memoryhub.core.errors import HubError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_COMMIT = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER_FILE = "tokenizer.json"
POOLING_FILE = "1_Pooling/config.json"
# In order of preference.
MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class ModelUnavailableError(HubError):
    """The embedding model cannot be had. Search goes on by keywords."""


def weights_in(folder: Path) -> Path | None:
    """Give the ONNX file of a folder that also holds a tokenizer."""
    if not (folder / TOKENIZER_FILE).is_file():
        return None
    return next((folder / name for name in MODEL_FILES if (folder / name).is_file()), None)


def find_model(setting: str, download: bool = False) -> Path:
    """Give the folder of a model: `OWNER/NAME`, `OWNER/NAME@REVISION`, or a folder's full path."""
    if (folder := Path(setting).expanduser()).is_absolute():
        return folder
    name, _, chosen = setting.partition("@")
    revision = chosen or (DEFAULT_COMMIT if name == DEFAULT_MODEL else "main")
    if ours := _known_whole(name, _own_ref(revision)):
        return ours

    # The cache is shared: an earlier version or another program may have left the model there.
    found = _cached(name, revision)
    if found and revision == DEFAULT_COMMIT:
        with suppress(OSError):  # the ref only saves time
            _write_ref(found, _own_ref(revision))
        return found
    if found and (found / POOLING_FILE).is_file():
        return found
    fallback = found or _cached(name, chosen or "main")
    if download:
        try:
            # The commit that is there is completed, so that its vectors stay good.
            return _download(name, found.name if found else revision, _own_ref(revision))
        except ModelUnavailableError:
            if not fallback:
                raise
    if fallback:
        return fallback
    raise ModelUnavailableError(f"The model {setting} is not downloaded yet: run `memoryhub embed`.")


def _own_ref(revision: str) -> str:
    """Name the cache's ref to the commit that we downloaded whole. Other programs move `main`."""
    return f"memoryhub-{quote(revision, safe='')}"


def _known_whole(name: str, ref: str) -> Path | None:
    """Follow our ref by hand: importing the hub's client takes as long as Django's start."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    try:
        folder = repository / "snapshots" / (repository / "refs" / ref).read_text()
    except (OSError, ValueError):
        return None
    return folder if weights_in(folder) else None


def _cached(name: str, revision: str) -> Path | None:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        tokenizer = try_to_load_from_cache(name, TOKENIZER_FILE, revision=revision)
    except ValueError as error:
        raise ModelUnavailableError(f"{name} is neither a model's name nor a folder's full path.") from error
    if isinstance(tokenizer, str) and weights_in(folder := Path(tokenizer).parent):
        # This raises if the cache knows that the commit has a pooling file, which never arrived.
        with suppress(FileNotFoundError):
            snapshot_download(
                name, revision=folder.name, allow_patterns=[POOLING_FILE], local_files_only=True, token=False
            )
            return folder
    return None


def _download(name: str, revision: str, ref: str) -> Path:
    """Download a model, and return its folder. Progress goes to standard error."""
    from huggingface_hub import hf_hub_download, model_info

    # Given None, the client would send whatever token the user has saved for other work.
    token = (name != DEFAULT_MODEL and os.environ.get("MEMORYHUB_EMBEDDING_TOKEN", "").strip()) or False
    try:
        # Asked first because it gives up quickly, where a download retries for minutes.
        info = model_info(name, revision=revision, timeout=10, token=token)
        offered = {file.rfilename for file in info.siblings or ()}
        weights = next((file for file in MODEL_FILES if file in offered), None)
        if weights and TOKENIZER_FILE in offered:
            commit = revision if revision == DEFAULT_COMMIT else info.sha
            print(f"Downloading {name}, once, for search by meaning.", file=sys.stderr)
            # Pooling first: a folder with the other two counts as a model.
            for file in filter(offered.__contains__, (POOLING_FILE, weights, TOKENIZER_FILE)):
                last = Path(hf_hub_download(name, file, revision=commit, token=token))
            _write_ref(last.parent, ref)
            return last.parent
    except Exception as error:  # the hub's client lets those of its HTTP library through
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        is_closed = getattr(getattr(error, "response", None), "status_code", None) in (401, 403)
        if is_closed and name != DEFAULT_MODEL and not token:
            reason += " If it is private or gated, put a token in MEMORYHUB_EMBEDDING_TOKEN."
        raise ModelUnavailableError(f"The model {name} could not be downloaded: {reason}") from error
    raise ModelUnavailableError(f"The model {name} has no ONNX file with a {TOKENIZER_FILE}.")


def _write_ref(snapshot: Path, ref: str) -> None:
    (refs := snapshot.parents[1] / "refs").mkdir(exist_ok=True)
    (refs / ref).write_text(snapshot.name)
