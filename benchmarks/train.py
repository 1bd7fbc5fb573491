"""A training step beside the plain float32 loop, on the same network and images.

python benchmarks/train.py [--sizes 224 64] [--models ResNet-50 ...] [--seconds 8] [--compile]
python benchmarks/train.py --accuracy 300    # both loops' validation error after that many steps
"""

import argparse
import copy
import time

import numpy as np
import torch
from torch import nn

from numerosity.observers.networks.encoder import Encoder
from numerosity.observers.networks.settings import NetworkSettings
from numerosity.observers.networks.stepping import Stepper
from numerosity.observers.networks.trainer import NetworkLearner
from numerosity.observers.networks.training_settings import OptimizerSettings
from numerosity.studies.kajic2023.paper import MODELS
from numerosity.tasks.training.settings import named_sets
from numerosity.tasks.training.trials import draw_trials, lesson_from


class Plain:
    """The loop of a tutorial, with its images already normalised and on the device."""

    def __init__(self, learner, lesson, training):
        encoder = learner.encoder
        self.model = nn.Sequential(copy.deepcopy(encoder.body), copy.deepcopy(learner.head))
        self.model.to(memory_format=torch.contiguous_format).train()
        self.images, self.labels = encoder.inputs(lesson.images), torch.tensor(lesson.answers).long().to(encoder.device)
        kind = torch.optim.SGD if training.optimizer == "sgd" else torch.optim.Adam
        self.optimizer = kind(self.model.parameters(), training.learning_rate, weight_decay=training.l2)

    def __call__(self, trials, rate):
        self.optimizer.zero_grad()
        nn.functional.cross_entropy(self.model(self.images[trials]), self.labels[trials]).backward()
        self.optimizer.step()


def milliseconds(step, training, device, budget):
    """The median step. On a GPU, steps are timed in runs of 20, which it works through without waiting."""
    run, times = 20 if device.type == "cuda" else 1, []
    while len(times) < 4 or sum(times[1:]) < budget:
        batches = torch.randint(400, (run, training.batch_size), device=device)
        start = time.perf_counter()
        for trials in batches:
            step(trials, training.learning_rate)
        batches.cpu()
        times.append(time.perf_counter() - start)
    return 1000 * np.median(times[1:]) / run


def compare(label, size, options, seed=0):
    model, optimiser = MODELS[label]
    training = OptimizerSettings(**optimiser, compile=options.compile, steps=options.accuracy or 1)
    design = named_sets(["kajic2023"])["constant-area"]
    lesson, validation = (
        lesson_from([draw_trials(design, "bisection", [1, 2, 6, 7], 100, seed, sample, size)], [6, 7])
        for sample in ("train", "validation")
    )
    encoder = Encoder(NetworkSettings(model, untrained=True, size=size), seed)
    learner, device = NetworkLearner(encoder, training, seed), encoder.device
    plain = Plain(learner, lesson, training)
    if options.accuracy:
        for trials in learner._batches(400, range(training.steps)).to(device):
            plain(trials, training.learning_rate)
        learner.learn(lesson, validation)
        with torch.no_grad():
            said = torch.cat(
                [plain.model.eval()(batch).argmax(1) for batch in encoder.inputs(validation.images).split(50)]
            )
        errors = (said.cpu().numpy() != validation.answers).mean(), learner.history[-1]["validation_error"]
        return f"plain {errors[0]:.1%}, ours {errors[1]:.1%}"
    theirs = milliseconds(plain, training, device, options.seconds)
    del plain
    ours = milliseconds(Stepper(encoder.train(), learner.head, lesson, training), training, device, options.seconds)
    return f"plain {theirs:.1f} ms, ours {ours:.1f} ms, {theirs / ours:.2f} times as fast"


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--sizes", type=int, nargs="+", default=[224, 64])
    parser.add_argument("--models", nargs="+", default=list(MODELS))
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--accuracy", type=int, metavar="STEPS")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    arguments = parser.parse_args()
    for size in arguments.sizes:
        for label in arguments.models:
            for seed in arguments.seeds:
                print(f"{label} at {size} px: {compare(label, size, arguments, seed)}", flush=True)
