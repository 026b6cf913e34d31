"""Text that left a folder: how it is noticed and listed. `recovery.losses` puts it back."""
