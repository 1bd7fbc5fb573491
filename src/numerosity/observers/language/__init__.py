"""Observers that are asked in words, and the reading of their replies."""
