"""A stimulus set as a torch dataset. Images are drawn when they are asked for, so it takes no room."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.utils.data import Dataset

from numerosity.designs.pairs import IntermixedSet, PairSet
from numerosity.designs.stimulus_set import StimulusSet

Item = tuple[torch.Tensor, torch.Tensor]


class StimulusDataset(Dataset[Item]):
    """Items are a (3, height, width) image from 0 to 1, and its count.

    A pair has two counts, and a (2, 3, height, width) tensor unless it is intermixed in one image.
    """

    def __init__(self, stimuli: StimulusSet) -> None:
        self.stimuli = stimuli
        self._counts = stimuli.pairs.counts if isinstance(stimuli, PairSet) else stimuli.counts
        self._images: np.ndarray = np.arange(len(stimuli))
        if isinstance(stimuli, PairSet) and not isinstance(stimuli, IntermixedSet):
            self._images = self._images.reshape(-1, 2)

    def __len__(self) -> int:
        return len(self._images)

    def __getitem__(self, index: int) -> Item:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[Item]:
        """A DataLoader calls this for a whole batch."""
        wanted = self._images[list(indices)]
        images = torch.from_numpy(self.stimuli.render(wanted.ravel())) / 255
        if not self.stimuli.in_colour:
            images = images[..., None].expand(-1, -1, -1, 3)
        images = images.permute(0, 3, 1, 2)
        batch = images.contiguous().reshape(*wanted.shape, *images.shape[1:])
        return list(zip(batch, torch.tensor(self._counts[list(indices)]), strict=True))
