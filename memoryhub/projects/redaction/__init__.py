"""Removes a secret from all that the hub holds of a project, and from its folders on this machine."""

from memoryhub.projects.redaction.masked import masked_secrets, secret_at
from memoryhub.projects.redaction.removal import Redacted, redact
from memoryhub.projects.redaction.survey import OUT_OF_REACH, Survey, survey_text

__all__ = ["OUT_OF_REACH", "Redacted", "Survey", "masked_secrets", "redact", "secret_at", "survey_text"]
