import tantivy


def is_in_keywords(data_folder, word):
    """Whether a dictionary of the keyword index has the word, if only for a passage that was deleted."""
    searchers = (tantivy.Index.open(str(meta.parent)).searcher() for meta in data_folder.rglob("meta.json"))
    return any(each.doc_freq(field, word) for each in searchers for field in ("terms", "spelled", "subject"))
