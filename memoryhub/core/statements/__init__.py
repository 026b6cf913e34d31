"""An entry's text, and how each markup is made to show it as it was typed."""
