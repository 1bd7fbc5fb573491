"""Nasr, Viswanathan and Nieder (2019): number detectors emerge in a network trained to recognise objects."""

from collections.abc import Iterator

from numerosity.report.probe import page as probe_report
from numerosity.results.claims import Claim
from numerosity.results.tables import Tables, where
from numerosity.studies.recorded_network import RecordedStudy
from numerosity.studies.shared_claims import task_claims, tuning_claims
from numerosity.tasks.plan import TaskPlan
from numerosity.tasks.tuning import Tuning
from numerosity.tasks.unit_readout import SELECTIVE, UnitReadout


def claims(tables: Tables) -> Iterator[Claim]:
    yield from tuning_claims(tables)
    yield from task_claims(where(tables["trials"], network="model", subject=SELECTIVE), "matching")


def _plan(per_cell: int, task_per_cell: int, pairs: int) -> TaskPlan:
    task = UnitReadout(Tuning(per_cell), "matching", task_per_cell, pairs, units=2048)
    return TaskPlan((task,), twin=(task,))


STUDY = RecordedStudy(
    name="nasr2019",
    reference=(
        "Nasr, Viswanathan and Nieder (2019), Number detectors spontaneously emerge in a deep neural network "
        "designed for visual object recognition"
    ),
    model="torchvision:alexnet",
    layers=("Conv5",),
    untrained=False,
    plans={
        "smoke": _plan(per_cell=3, task_per_cell=2, pairs=200),
        "cpu": _plan(per_cell=20, task_per_cell=30, pairs=4800),
        "paper": _plan(per_cell=50, task_per_cell=100, pairs=9600),
    },
    claims=claims,
    choices=(
        "The paper trained a network of its own. The last convolutional layer of ImageNet AlexNet stands in for it.",
        "The claims follow the paper's abstract. Its figures and sample sizes were not checked, so none is quoted.",
        "The paper scale takes its 50 images a cell from Kim et al. (2021).",
        "Matching is a logistic readout of the absolute difference between two images' responses. Half the pairs "
        "match; in the others the second numerosity is any other one.",
    ),
)
work = STUDY.work
page = probe_report.page
