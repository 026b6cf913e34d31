"""With the real default model, which a dictionary turns into one that reads French."""

from datetime import date

import numpy as np
import pytest

from memoryhub.search.french_score import TRANSLATIONS, score_french
from memoryhub.search.query import parse_query
from memoryhub.search.question import question_vector

FRENCH = parse_query("Pourquoi la sauvegarde a-t-elle échoué ?", date(2026, 3, 13))


def test_the_default_model_is_found_to_read_little_french(embedder):
    assert embedder.french_score == pytest.approx(score_french(embedder.embed))
    assert embedder.french_score < 0.2


def test_a_model_that_translates_is_found_to_read_it(embedder):
    score = score_french(lambda texts: embedder.embed([TRANSLATIONS.get(text, text) for text in texts]))
    assert score == pytest.approx(1, abs=0.001)


def test_a_model_does_not_pass_by_putting_all_texts_close_together(embedder):
    def crowded(texts):
        vectors = embedder.embed(texts) + 3 * embedder.embed(["pizza"])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    assert score_french(crowded) < 0.2


@pytest.mark.parametrize(("french_score", "weight"), [(0.05, 3), (0.5, 1.75), (0.93, 0.5)])
def test_the_gloss_weighs_less_as_the_model_reads_more(embedder, monkeypatch, french_score, weight):
    monkeypatch.setattr(embedder, "french_score", french_score)
    written, gloss = embedder.embed([FRENCH.text, "backup fail"])
    blend = written + weight * gloss
    assert question_vector(FRENCH, embedder) == pytest.approx(blend / np.linalg.norm(blend), abs=1e-6)


def test_an_english_question_is_embedded_as_it_is(embedder):
    query = parse_query("Why did the backup fail?", date(2026, 3, 13))
    assert np.array_equal(question_vector(query, embedder), embedder.embed([query.text])[0])
