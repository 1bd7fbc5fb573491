"""Analyses of recorded units and neurons."""
