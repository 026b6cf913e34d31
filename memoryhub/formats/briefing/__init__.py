"""What the formats offer to a briefing: documents as whole pieces, the most wanted first."""
