"""Invented projects, so that a new hub has something to show."""

from memoryhub.demo.load import load_demo

__all__ = ["load_demo"]
