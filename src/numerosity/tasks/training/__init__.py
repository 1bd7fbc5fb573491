"""Teach observers on some stimulus sets, and test them on others."""
