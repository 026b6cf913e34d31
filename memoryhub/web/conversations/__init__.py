"""The pages about conversations: reading one, and keeping, sharing and removing them."""
