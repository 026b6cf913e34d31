"""Numbered sessions in `.agents/`: a file each, three ledgers and a hand-off."""
