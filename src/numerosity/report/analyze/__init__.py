"""The report of `analyze`. Each analysis has a module of its own name, with

- `sections(run)`, and
- `findings(terms, run)` and `KEY_TERMS`, for the estimates of one condition, or else `overall_findings(run)`.
"""
