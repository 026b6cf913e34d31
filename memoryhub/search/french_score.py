"""Measures how well an embedding model reads French. Its name cannot tell: a folder can hold any model."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

# No word resembles its translation, or an English model would pass by spelling.
TRANSLATIONS = {
    "Pourquoi le téléchargement est-il si lent ?": "Why is the download so slow?",
    "Nous avons oublié le mot de passe.": "We forgot the password.",
    "Qui a effacé les anciens fichiers ?": "Who deleted the old files?",
    "L'écran reste noir au démarrage.": "The screen stays black at startup.",
    "La réunion aura lieu jeudi matin.": "The meeting will be on Thursday morning.",
    "Combien coûte cet ordinateur ?": "How much is this computer?",
    "Le réseau est tombé en panne hier soir.": "The network went down last night.",
    "Il faut écrire des phrases plus courtes.": "We must write shorter sentences.",
}


def score_french(embed: Callable[[Sequence[str]], NDArray[np.float32]]) -> float:
    """Give 0 if French is no nearer its translation than other English, and 1 if they are the same.

    The measure is relative, because some models put all texts close together.
    """
    french, english = embed(list(TRANSLATIONS)), embed(list(TRANSLATIONS.values()))
    cosines, is_translation = french @ english.T, np.eye(len(french), dtype=bool)
    unrelated = float(cosines[~is_translation].mean())
    return (float(cosines[is_translation].mean()) - unrelated) / max(1 - unrelated, 1e-6)
