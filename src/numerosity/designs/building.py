"""The stimulus set that a design describes."""

from numerosity.designs.pairs import IntermixedSet, PairSet
from numerosity.designs.schema import Design
from numerosity.designs.stimulus_set import StimulusSet


def build(design: Design, seed: int, sample: str = "", side: int | None = None) -> StimulusSet:
    """Raises InputError, with what would work, if the design cannot be drawn."""
    # Balancing needs pandas and SciPy, which are slow to import.
    if design.pairs and design.pairs.balanced == "jointly":
        from numerosity.designs.joint_balancing import jointly_balanced_set

        return jointly_balanced_set(design, seed, sample, side)
    if design.pairs and design.pairs.balanced:
        from numerosity.designs.balancing import balanced_set

        return balanced_set(design, seed, sample, side)
    kind = StimulusSet
    if design.pairs:
        kind = IntermixedSet if design.pairs.intermixed else PairSet
    stimuli = kind(design, seed, sample, side)
    stimuli.check()
    return stimuli
