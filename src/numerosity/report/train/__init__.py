"""The reports of `train`."""
