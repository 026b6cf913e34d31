"""The review of passages: ranking, the inbox, themes and verdicts."""
