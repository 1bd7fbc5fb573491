"""Find by trial what a model takes: colour or grey, as an image, a flat vector or a clip, and at which size."""

import math
import re
from dataclasses import dataclass, replace

import torch
from torch import nn

from numerosity.errors import InputError, first_line
from numerosity.observers.networks.seeding import seeded
from numerosity.observers.networks.sources import Source
from numerosity.observers.networks.tracing import first_tensor

USUAL_FRAMES = 16
_CONVOLUTIONS = (nn.Conv2d, nn.Conv3d)


@dataclass(frozen=True)
class Layout:
    size: int
    channels: int = 3
    axes: str = "CHW"  # of one input: channels, height, width and time in their order, or "flat"
    frames: int = USUAL_FRAMES

    @property
    def is_clip(self) -> bool:
        return "T" in self.axes

    def arrange(self, batch: torch.Tensor) -> torch.Tensor:
        """From (images, channels, height, width). A clip shows the same image in every frame."""
        if self.axes == "flat":
            return batch.flatten(1)
        if self.axes == "HWC":
            return batch.permute(0, 2, 3, 1).contiguous()
        if self.is_clip:
            return torch.stack([batch] * self.frames, dim=1 + self.axes.index("T"))
        return batch.contiguous()

    def filled_with(self, image: torch.Tensor, images: int) -> torch.Tensor:
        """A batch that holds one grey image, or one value, throughout."""
        return self.arrange(image.expand(images, self.channels, self.size, self.size).clone())


def find_layout(source: Source, size: int | None, device: torch.device, name: str) -> Layout:
    """The first layout that the model accepts. `size` is the user's word."""
    first = _first_weighted(source.module)
    sizes = [size, source.preprocessing.size, source.other_size, _size_of_flat_input(first)]
    first_failure = None
    for candidate_size in dict.fromkeys(filter(None, sizes)):
        for layout in _candidates(source, first, candidate_size):
            batch = layout.filled_with(torch.tensor(0.5, device=device), 2)
            try:
                with torch.no_grad(), seeded(0, device):
                    output = first_tensor(source.run(batch))
                # `view(-1, n)` cuts an image of the wrong size into several rows, and raises no error.
                if isinstance(first, nn.Linear) and output is not None and output.ndim == 2 and len(output) != 2:
                    raise ValueError(f"the output has {len(output)} rows for a batch size of 2")
            except Exception as error:
                first_failure = first_failure or (error, tuple(batch.shape))
                continue
            if size and candidate_size != size:
                raise InputError(f"{name} takes {candidate_size} px images, not {size} px. Leave out --size.")
            return layout
    assert first_failure
    raise InputError(_explain(name, first, *first_failure)) from first_failure[0]


def _first_weighted(module: nn.Module) -> nn.Module | None:
    """A hint only, since modules need not be listed in the order in which they run."""
    convolution = next((part for part in module.modules() if isinstance(part, _CONVOLUTIONS)), None)
    return convolution or next((part for part in module.modules() if isinstance(part, nn.Linear)), None)


def _size_of_flat_input(first: nn.Module | None) -> int | None:
    if not isinstance(first, nn.Linear):
        return None
    for channels in (1, 3):
        side = math.isqrt(first.in_features // channels)
        if channels * side**2 == first.in_features:
            return side
    return None


def _candidates(source: Source, first: nn.Module | None, size: int) -> list[Layout]:
    """The likeliest come first, since a model that reshapes freely may accept a wrong one."""
    stills = [Layout(size, axes=axes) for axes in ("CHW", "flat", "HWC")]
    clips = [Layout(size, axes=axes, frames=source.frames or USUAL_FRAMES) for axes in ("CTHW", "TCHW")]
    if source.frames:
        colour = clips[::-1] + stills  # transformers puts time first
    elif isinstance(first, nn.Conv3d):
        colour = clips + stills
    else:
        colour = stills + clips
    grey = [replace(layout, channels=1) for layout in colour]
    takes_grey = getattr(first, "in_channels", None) == 1 or getattr(first, "in_features", None) == size**2
    return grey + colour if takes_grey else colour + grey


def _explain(name: str, first: nn.Module | None, error: Exception, shape: tuple[int, ...]) -> str:
    failure = f"{name} failed on a batch of shape {shape} ({first_line(error)})"
    wrap = "Wrap it in a module that takes a batch of images."
    if isinstance(first, _CONVOLUTIONS) and first.in_channels not in (1, 3) and "channel" in str(error):
        return f"{name} takes {first.in_channels} channels, and the stimuli have 1 or 3. {wrap}"
    if re.search(r"required positional|have to specify|must (specify|be provided)|NoneType", str(error)):
        return f"{failure}. It needs more than an image. {wrap}"
    if re.search(r"shape|size|height|width|divisible", str(error), re.IGNORECASE):
        return f"{failure}. If it expects another image size, give --size."
    return f"{failure}. It also failed on grey, flat and video inputs. {wrap}"
