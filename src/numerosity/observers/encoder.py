"""Any vision model as a map from an image to one vector, with its own classifier taken off."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from numerosity.errors import InputError, first_line
from numerosity.observers import hardware
from numerosity.observers.inputs import Inputs
from numerosity.observers.settings import MLP, NetworkSettings
from numerosity.observers.sources import build
from numerosity.observers.tracing import first_tensor, trace
from numerosity.observers.random_weights import randomise
from numerosity.observers.weights import load_weights


class _PatchEmbedding(nn.Conv2d):
    """Stays in float32. Patches of dots differ little from each other, and in bfloat16 ViT-B learns them later."""

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        with torch.autocast(images.device.type, enabled=False):
            return super().forward(images.float())


class Encoder(nn.Module):
    """An untrained model from a hub starts as its library starts it, and a user's own from He-normal weights."""

    def __init__(self, settings: NetworkSettings, seed: int) -> None:
        super().__init__()
        self.device = hardware.choose_device(settings.device)
        source = build(settings.model, not (settings.weights or settings.untrained), settings.size, seed)
        self.size = settings.size or source.size
        self.inputs = Inputs(source, settings.normalize, self.device)
        self.body = source.module.float().eval().to(self.device).requires_grad_()
        if settings.untrained and settings.is_users_own:
            randomise(self.body, seed)
        # The MLP's step is all memory traffic, to which converting its weights would only add.
        is_fast = hardware.has_fast_bf16(self.device) and settings.model != MLP
        self.bf16 = settings.precision == "bf16" or (settings.precision == "auto" and is_fast)
        first = next((part for part in self.body.modules() if isinstance(part, nn.Conv2d)), None)
        if self.bf16 and type(first) is nn.Conv2d and min(first.stride) >= 8:
            first.__class__ = _PatchEmbedding
        self._format = torch.contiguous_format
        noise = np.random.default_rng(0).integers(256, size=(2, self.size, self.size), dtype=np.uint8)
        try:
            classifier = self._remove_classifier(self.inputs(noise))
            self.width = self.embed(noise).shape[1]
        except Exception as error:
            raise InputError(
                f"{settings.name} failed on {self.size} px images ({first_line(error)}). "
                "If it expects another size, give --size."
            ) from error
        if settings.weights:
            self._load(Path(settings.weights), classifier)
        if any(isinstance(part, nn.Conv2d) for part in self.modules()):
            self._try_channels_last(noise)

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        """Maps and tokens are averaged over their places."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16, cache_enabled=False):
            output = first_tensor(self.body(batch.contiguous(memory_format=self._format)))
        assert output is not None, "the model returns no tensor"
        output = output.float()
        return output.mean(dim=1) if output.ndim == 3 else output.flatten(2).mean(dim=2) if output.ndim > 3 else output

    @torch.no_grad()
    def embed(self, images: np.ndarray) -> np.ndarray:
        self.eval()
        step = max(8, (2**19 if self.device.type == "cpu" else 2**23) // self.size**2)
        parts = [self(self.inputs(images[start : start + step])) for start in range(0, len(images), step)]
        return torch.cat(parts).cpu().numpy()

    def _remove_classifier(self, batch: torch.Tensor) -> str | None:
        """The last weighted module is the classifier if it is a linear map that gives the model's output."""
        calls = trace(self.body, batch)
        last = [call for call in calls if not [*call.module.children()] and [*call.module.parameters()]][-1:]
        if not (last and isinstance(last[0].module, nn.Linear) and last[0].shape == calls[-1].shape):
            return None
        if last[0].number > 1 or len(last[0].shape) > 1:
            return None
        parent, _, name = last[0].name.rpartition(".")
        setattr(self.body.get_submodule(parent), name, nn.Identity())
        return last[0].name

    def _load(self, path: Path, classifier: str | None) -> None:
        loaded = load_weights(self.body, path, without=classifier)
        missing, clashes = loaded.missing, loaded.clashes
        lacking = (f"it lacks {key}" for key in sorted(missing) if not key.endswith("num_batches_tracked"))
        for reason in (*clashes.values(), *lacking):
            raise InputError(f"{path.name} does not fit this model: {reason}. Name the model that it was saved from.")

    def _try_channels_last(self, images: np.ndarray) -> None:
        for self._format in (torch.channels_last, torch.contiguous_format):
            for part in self.modules():
                if isinstance(part, nn.Conv2d):
                    part.to(memory_format=self._format)  # type: ignore[call-overload]
            try:
                self.embed(images)
                return
            except RuntimeError:  # such as `view` on a channels-last tensor
                continue
