"""Kim et al. (2021): number-selective units appear in an AlexNet that was never trained."""

from collections.abc import Iterator

from numerosity.analysis.estimates import mean_interval
from numerosity.report.probe import page as probe_report
from numerosity.results.claims import Claim
from numerosity.results.tables import Tables, where
from numerosity.studies.recorded_network import RecordedStudy
from numerosity.studies.shared_claims import percent_correct, task_claims, tuning_claims
from numerosity.tasks.plan import TaskPlan
from numerosity.tasks.tuning import Tuning
from numerosity.tasks.unit_readout import NON_SELECTIVE, SELECTIVE, UnitReadout


def claims(tables: Tables) -> Iterator[Claim]:
    yield from tuning_claims(tables)
    trials = where(tables["trials"], subject=SELECTIVE)
    yield from task_claims(trials, "comparison")
    for cue in ("area", "item_area", "density"):
        b_over_a = trials[f"{cue}_b"] / trials[f"{cue}_a"]
        fewer_over_more = b_over_a.where(trials["answer"] == "a", 1 / b_over_a)
        against = fewer_over_more > 1.05
        ours, interval = percent_correct(trials[against])
        claim = f"Comparison survives when {cue.replace('_', ' ')} points the other way (per cent correct)"
        yield Claim(claim, "above chance", "interval above 50", ours, interval[0] > 50, interval)
    others = where(tables["trials"], subject=NON_SELECTIVE)
    lead = trials.groupby("instance")["correct"].mean() - others.groupby("instance")["correct"].mean()
    ours, interval = mean_interval(100 * lead)
    claim = "Selective units compare better than non-selective ones (points)"
    yield Claim(claim, "a control in its code", "interval above 0", ours, interval[0] > 0, interval)


def _plan(networks: int, per_cell: int, pairs: int) -> TaskPlan:
    return TaskPlan((UnitReadout(Tuning(per_cell), "comparison", per_cell, pairs, units=256),), instances=networks)


STUDY = RecordedStudy(
    name="kim2021",
    reference="Kim, Jang, Baek, Song and Paik (2021), Visual number sense in untrained deep neural networks",
    model="torchvision:alexnet",
    layers=("Conv5",),
    untrained=True,
    plans={
        "smoke": _plan(networks=2, per_cell=3, pairs=200),
        "cpu": _plan(networks=10, per_cell=50, pairs=1600),
        "paper": _plan(networks=100, per_cell=50, pairs=1600),
    },
    claims=claims,
    choices=(
        "The claims follow the paper's abstract, and the sample sizes its code. Its figures were "
        "not checked, so none is quoted.",
        "Images are 224 px, not 227, and are normalised as for ImageNet.",
        "Comparison is a logistic readout of the difference between two images' responses, not a support vector "
        "machine.",
        "A cue points the other way when the less numerous image has at least 5% more of it.",
    ),
)
work = STUDY.work
page = probe_report.page
