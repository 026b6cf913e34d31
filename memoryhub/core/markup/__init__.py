"""AsciiDoc and Markdown as agents really write them.

The scanner is our own: rotation and citations need line ranges, and a strict converter drops words from
the broken tables that agents write.
"""
