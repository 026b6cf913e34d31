import time
from contextlib import suppress
from pathlib import Path

import tantivy


def is_in_keywords(data_folder, word):
    """Whether a dictionary of the keyword index has the word, if only for a passage that was deleted."""
    searchers = (tantivy.Index.open(str(meta.parent)).searcher() for meta in data_folder.rglob("meta.json"))
    return any(each.doc_freq(field, word) for each in searchers for field in ("terms", "spelled", "subject"))


def await_idle_index():
    """Wait for the thread in which tantivy reads an index once more, just after opening it.

    A file that is cut short under that thread would kill the process, as with any memory map.
    """
    # More than one look, since a thread may start another after the listing.
    quiet = 0
    while quiet < 3:
        quiet = 0 if any(map(_is_at_work, Path("/proc/self/task").glob("*/stat"))) else quiet + 1
        time.sleep(0.001)


def _is_at_work(thread):
    with suppress(OSError):
        name, _, state = thread.read_text().partition("(")[2].rpartition(") ")
        return name == "watch-callbacks" or (name.startswith("thread-tantivy") and state[0] != "S")
    return False
