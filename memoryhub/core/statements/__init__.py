"""An entry's text, and how each markup is made to show it as it was typed.

The text is not Markdown, because people type globs and names far more often than emphasis.
"""
