"""Connects a coding tool to the hub, and checks that it is."""
