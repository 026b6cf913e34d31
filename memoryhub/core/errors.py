class HubError(Exception):
    """A refusal or failure whose message is written for the person who will read it."""


class UsageError(HubError):
    """The request itself is wrong: a command exits with 2."""


class ConflictError(HubError):
    """Someone else changed it first. Nothing was overwritten."""


class NotFoundError(UsageError):
    """It does not exist, or the asker may not know that it does."""


class ForbiddenError(HubError):
    """The asker may see it, but not do that to it."""


class HubDownError(HubError):
    """The hub cannot be reached or used. The folder may still serve."""


class DiskFullError(HubDownError):
    """There is no room to write. The same request works once there is."""
