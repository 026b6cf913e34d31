"""The JSON API, under /api/v1/. docs/agents.md gives its conventions.

It has no framework. django-ninja would save about 110 lines, but it accepts misspelt and repeated
parameters and has other error bodies, and putting those right would take the saving back.
"""
