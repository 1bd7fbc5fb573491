"""A model in a form that a job can carry to another machine, and that changes with its files."""

import hashlib
import uuid
from dataclasses import fields
from pathlib import Path
from typing import Any

from numerosity.errors import InputError
from numerosity.observers.networks.settings import NetworkSettings
from numerosity.observers.networks.weight_files import checkpoint_digest, files_of, split_key, with_key
from numerosity.observers.user_code import file_of, is_file, is_module, name_of
from numerosity.runs.jobs import file_digest
from numerosity.runs.work import Attachments, Files

MODEL_KEYS = ("model", "module", "code", "weights", "weights_key")  # those that `pack_model` may write


def pack_model(model: Any, weights: str | Path | None) -> tuple[dict[str, Any], Attachments]:
    """Settings in JSON's types, with no path among them, and the files or the object that they refer to."""
    settings: dict[str, Any] = {"model": name_of(model), "weights": None}
    attachments: dict[str, Any] = {}
    if weights:
        path, key = split_key(weights)
        settings["weights"] = checkpoint_digest(path)
        attachments[settings["weights"]] = Files(path, tuple(files_of(path)))
        if key:
            settings["weights_key"] = key
    if not isinstance(model, str):
        settings["module"] = module_digest(model) if is_module(model) else uuid.uuid4().hex
        attachments[settings["module"]] = model
    elif is_file(model):
        file = file_of(model)
        if not file.is_file():
            raise InputError(f"There is no file {file}.")
        settings["code"] = file_digest(file)
        attachments[settings["code"]] = file
    return settings, attachments


def unpack_model(settings: dict[str, Any], attachments: Attachments) -> dict[str, Any]:
    model, weights = settings["model"], None
    if "module" in settings:
        model = attachments[settings["module"]]
    elif "code" in settings:
        model = f"{attachments[settings['code']]}:{model.rpartition(':')[2]}"
    if settings["weights"]:
        weights = with_key(attachments[settings["weights"]].path, settings.get("weights_key"))
    return {"model": model, "weights": weights}


def pack(network: NetworkSettings) -> tuple[dict[str, Any], Attachments]:
    packed, attachments = pack_model(network.model, network.weights)
    settings = {field.name: getattr(network, field.name) for field in fields(network)}
    return settings | {"layers": network.layer_names} | packed, attachments


def unpack(settings: dict[str, Any], attachments: Attachments) -> NetworkSettings:
    arguments = {field.name: settings[field.name] for field in fields(NetworkSettings)}
    return NetworkSettings(**arguments | unpack_model(settings, attachments))


def module_digest(module: Any) -> str:
    digest = hashlib.sha256(repr(module).encode())
    for tensor in module.state_dict().values():
        digest.update(tensor.detach().cpu().float().contiguous().numpy())
    return digest.hexdigest()[:24]
