"""What the formats offer to a briefing: documents as whole pieces, the most wanted first."""

from memoryhub.formats.briefing.material import Material, Reason
from memoryhub.formats.briefing.pieces import Piece, cut_pieces
from memoryhub.formats.briefing.text import BriefedText, Part

__all__ = ["BriefedText", "Material", "Part", "Piece", "Reason", "cut_pieces"]
