"""Measure anyone's images, and find what gives number away."""
