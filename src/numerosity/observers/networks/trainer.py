"""A network that learns from rewarded choices, by gradient descent through all of its layers."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import nn

from numerosity.errors import InputError
from numerosity.observers.networks import training_state
from numerosity.observers.networks.encoder import Encoder
from numerosity.observers.networks.seeding import seeded
from numerosity.observers.networks.stepping import Stepper, log_odds
from numerosity.observers.networks.training_settings import CONVERGED, OptimizerSettings
from numerosity.observers.protocol import Lesson
from numerosity.runs.progress import advance
from numerosity.threads import PROCESS_STATE

BLOCK = 50  # steps between two rows of the history
SAVE_EVERY = 120.0  # seconds
_VALIDATE_EVERY = 500  # steps
_PATIENCE = 2  # validations without a new lowest loss


class NetworkLearner:
    """A trainable observer: an encoder under a head of two units. It resumes from the file `state`, if it is there."""

    def __init__(self, encoder: Encoder, training: OptimizerSettings, seed: int, state: Path | None = None) -> None:
        self.encoder, self._training, self._seed, self._state = encoder, training, seed, state
        with PROCESS_STATE, torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.head = nn.Linear(encoder.width, 2).to(encoder.device)
        self.history: list[dict[str, Any]] = []

    def learn(self, lesson: Lesson, validation: Lesson) -> None:
        training = self._training
        stepper = Stepper(self.encoder, self.head, lesson, training)
        model = nn.ModuleList([self.encoder, self.head])
        if self._state and self._state.exists():
            self.history = training_state.restore(self._state, model, stepper.optimizer)
        step = self.history[-1]["step"] if self.history else 0
        last_saved = time.monotonic()
        advance("Training", step)
        while step < training.steps and not self._has_converged():
            block = range(step, min(step + BLOCK, training.steps))
            step = block.stop
            model.train()
            loss, error = self._train_block(stepper, len(lesson.shown), block)
            if not math.isfinite(loss):
                raise InputError(f"The loss became NaN or infinite before step {step}. Lower the learning rate.")
            validation_loss = validation_error = math.nan
            if self._is_time_to_validate(step, error):
                validation_loss, validation_error = self._score(validation)
            self.history.append(
                {
                    "step": step,
                    "loss": loss,
                    "error": error,
                    "validation_loss": validation_loss,
                    "validation_error": validation_error,
                }
            )
            advance("Training", len(block))
            if self._state and time.monotonic() - last_saved > SAVE_EVERY:
                training_state.save(self._state, model, stepper.optimizer, self.history)
                last_saved = time.monotonic()
        stepper.optimizer.zero_grad()

    def _train_block(self, stepper: Stepper, trial_count: int, block: range) -> list[float]:
        """The mean loss and error of these steps."""
        device = self.encoder.device
        # Dropout is seeded for each block, so that a resumed training draws what an unbroken one would.
        with seeded(self._seed + block.stop, device, self.encoder):
            stepper.totals.zero_()
            for step, trials in zip(block, self._batches(trial_count, block).to(device), strict=True):
                stepper(trials, self._training.rate_at(step))
        return (stepper.totals / len(block)).tolist()

    def _is_time_to_validate(self, step: int, training_error: float) -> bool:
        if step == self._training.steps:
            return True
        if self._training.stop_early:
            return training_error <= CONVERGED
        return step % _VALIDATE_EVERY == 0

    def answer(self, lesson: Lesson) -> tuple[np.ndarray, np.ndarray]:
        features = self.encoder.embed(lesson.images)
        return (self._log_odds(features, lesson) > 0).numpy(), features

    def weights(self) -> bytes:
        """Under the model's own names, without its classifier, so that `probe --weights` reads them."""
        return safetensors.torch.save(training_state.plain_copies(self.encoder.body.state_dict()))

    def seconds_for_a_step(self, lesson: Lesson) -> float:
        """Takes real steps for two seconds or so, after a few that are not timed."""
        stepper = Stepper(self.encoder, self.head, lesson, self._training.model_copy(update={"compile": False}))
        trials = self._batches(len(lesson.shown), range(1))[0].to(self.encoder.device)
        self.encoder.train()
        times = [time.perf_counter()]
        warm_up = 5 if self.encoder.device.type == "cuda" else 1
        while len(times) < warm_up + 3 or (times[-1] - times[warm_up] < 2 and len(times) < 100):
            stepper(trials, self._training.learning_rate)
            stepper.totals.cpu()  # waits for a GPU
            times.append(time.perf_counter())
        return float(np.median(np.diff(times[warm_up:])))

    def _batches(self, trial_count: int, steps: range) -> torch.Tensor:
        """Each epoch has an order of its own, which depends on nothing but the seed."""
        size = self._training.batch_size
        first_epoch, skipped = divmod(steps.start * size, trial_count)
        last_epoch = (steps.stop * size - 1) // trial_count
        epochs = [
            np.random.default_rng([self._seed, epoch]).permutation(trial_count)
            for epoch in range(first_epoch, last_epoch + 1)
        ]
        order = np.concatenate(epochs)[skipped : skipped + len(steps) * size]
        return torch.from_numpy(order.reshape(-1, size))

    @torch.no_grad()
    def _log_odds(self, features: np.ndarray, lesson: Lesson) -> torch.Tensor:
        return log_odds(self.head, torch.from_numpy(features[lesson.shown]).to(self.encoder.device)).cpu()

    def _score(self, lesson: Lesson) -> tuple[float, float]:
        """The mean cross-entropy, and the share of errors."""
        logits = self._log_odds(self.encoder.embed(lesson.images), lesson)
        answers = torch.from_numpy(lesson.answers)
        loss = nn.functional.binary_cross_entropy_with_logits(logits, answers.float())
        return float(loss), float(((logits > 0) != answers).double().mean())

    def _has_converged(self) -> bool:
        """The lesson is learnt, and the validation images are too, or have stopped improving."""
        validated = [row for row in self.history if not math.isnan(row["validation_loss"])]
        if not (self._training.stop_early and validated and validated[-1] is self.history[-1]):
            return False
        since_lowest = len(validated) - 1 - int(np.argmin([row["validation_loss"] for row in validated]))
        return validated[-1]["validation_error"] <= CONVERGED / 2 or since_lowest >= _PATIENCE
