"""One step of training, as fast as the device allows."""

from collections.abc import Callable
from contextlib import suppress

import torch
from torch import nn

from numerosity.observers.networks.encoder import Encoder
from numerosity.observers.networks.training_settings import OptimizerSettings
from numerosity.observers.protocol import Lesson

_STEPS_BEFORE_CAPTURE = 3
_LEAST_STEPS_TO_COMPILE = 2000


def log_odds(head: nn.Linear, features: torch.Tensor) -> torch.Tensor:
    """The log odds of `many`, or of side b, from (trials, images in a trial, features)."""
    outputs = head(features)
    scores = outputs[..., 1] - outputs[..., 0]
    return scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0]


class Stepper:
    """The lesson stays on the device. On a GPU the whole step is one CUDA graph, so Python is not waited for."""

    def __init__(self, encoder: Encoder, head: nn.Linear, lesson: Lesson, training: OptimizerSettings) -> None:
        device = encoder.device
        self._inputs, self._head = encoder.inputs, head
        self._images = torch.from_numpy(lesson.images).to(device)
        self._shown = torch.from_numpy(lesson.shown).to(device)
        self._answers = torch.from_numpy(lesson.answers).float().to(device)
        self._trials = torch.zeros(training.batch_size, dtype=torch.long, device=device)
        self.totals = torch.zeros(2, device=device)  # the summed loss and error of the steps since it was zeroed
        self._on_gpu = device.type == "cuda"
        self.optimizer = _optimizer([*encoder.parameters(), *head.parameters()], training, device)
        self._encode: Callable[[torch.Tensor], torch.Tensor] = encoder
        is_worth_compiling = self._on_gpu and training.steps >= _LEAST_STEPS_TO_COMPILE
        if training.compile or (training.compile is None and is_worth_compiling):
            self._encode = _compiled(encoder)
        self._graph: torch.cuda.CUDAGraph | None = None
        self._steps_taken = 0

    def __call__(self, trials: torch.Tensor, rate: float) -> None:
        self._trials.copy_(trials)
        group = self.optimizer.param_groups[0]
        if self._on_gpu:
            group["lr"].fill_(rate)
        else:
            group["lr"] = rate
        if self._on_gpu and self._steps_taken == _STEPS_BEFORE_CAPTURE:
            self._capture()
        if self._graph:
            self._graph.replay()
        elif self._on_gpu and self._steps_taken < _STEPS_BEFORE_CAPTURE:
            # torch asks for the steps before a capture to run on a stream of their own.
            torch.cuda.synchronize(self.totals.device)
            with torch.cuda.stream(torch.cuda.Stream(self.totals.device)):
                self._step()
            torch.cuda.synchronize(self.totals.device)
        else:
            self._step()
        self._steps_taken += 1

    def _capture(self) -> None:
        self.optimizer.zero_grad()
        graph = torch.cuda.CUDAGraph()
        with suppress(RuntimeError), torch.cuda.device(self.totals.device):  # a model that branches on its data
            with torch.cuda.graph(graph):
                self._step()
            self._graph = graph

    def _step(self) -> None:
        self.optimizer.zero_grad()
        shown, answers = self._shown[self._trials], self._answers[self._trials]
        features = self._encode(self._inputs(self._images[shown.flatten()]))
        logits = log_odds(self._head, features.unflatten(0, shown.shape))
        loss = nn.functional.binary_cross_entropy_with_logits(logits, answers)  # that of the two outputs
        loss.backward()
        self.optimizer.step()
        self.totals += torch.stack([loss.detach(), ((logits > 0) != answers).float().mean()])


def _optimizer(
    parameters: list[nn.Parameter], training: OptimizerSettings, device: torch.device
) -> torch.optim.Optimizer:
    on_gpu = device.type == "cuda"
    # A graph would keep a plain number for good, but reads a tensor anew.
    rate = torch.tensor(training.learning_rate, device=device) if on_gpu else training.learning_rate
    fused = on_gpu or (device.type == "cpu" and torch.__version__ >= "2.4")
    if training.optimizer == "sgd":
        return torch.optim.SGD(parameters, rate, training.momentum, weight_decay=training.l2, fused=fused)
    adam = torch.optim.Adam if training.optimizer == "adam" else torch.optim.AdamW
    return adam(parameters, rate, weight_decay=training.l2, fused=fused, capturable=on_gpu)


def _compiled(encoder: Encoder) -> Callable[[torch.Tensor], torch.Tensor]:
    """Where torch cannot compile, such as without Triton or a C compiler, it runs the model as it is."""
    return torch._dynamo.config.patch(suppress_errors=True)(torch.compile(encoder.forward, dynamic=False))
