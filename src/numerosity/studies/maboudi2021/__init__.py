"""MaBouDi et al. (2021)."""
