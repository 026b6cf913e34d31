from django.dispatch import Signal

# Sent after a text was redacted or a project forgotten, for whatever keeps text outside the database.
purging = Signal()
