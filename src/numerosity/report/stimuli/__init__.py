"""The reports of `generate` and `audit`."""
