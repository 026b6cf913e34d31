"""A question's vector. A French one leans on its English gloss, as far as the model needs that."""

import numpy as np
from numpy.typing import NDArray

from memoryhub.search.embedder import Embedder
from memoryhub.search.query import Query

# English models score under 0.1 in French, and a multilingual one over 0.9.
_FRENCH_SCORES = (0.2, 0.8)
# The gloss against the question as it was written. Even a multilingual model gains by a little of it.
_GLOSS_WEIGHTS = (3.0, 0.5)


def question_vector(query: Query, embedder: Embedder) -> NDArray[np.float32]:
    vector: NDArray[np.float32] = embedder.embed([query.text])[0]
    if query.in_english:
        weight = float(np.interp(embedder.french_score, _FRENCH_SCORES, _GLOSS_WEIGHTS))
        vector += weight * embedder.embed([query.in_english])[0]
        vector /= np.linalg.norm(vector)
    return vector
