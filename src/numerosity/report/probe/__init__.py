"""The report of `probe`, and of the studies that record a network."""
