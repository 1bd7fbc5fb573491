"""Kajić and Nematzadeh (2023)."""
