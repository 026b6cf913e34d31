"""Plans the rotation of numbered sessions."""
