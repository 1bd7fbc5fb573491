"""Zhou et al. (2022): an untrained spiking network is tuned to dots, and tells digits apart."""

from numerosity.studies.zhou2022.experiment import work
from numerosity.studies.zhou2022.report import page

__all__ = ["page", "work"]
