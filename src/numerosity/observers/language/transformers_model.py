"""A vision-language model from transformers."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

from numerosity.errors import InputError
from numerosity.observers.language.replies import CUT_SHORT
from numerosity.observers.networks import hardware
from numerosity.observers.networks.fetching import fetching
from numerosity.runs.jobs import file_digest

MOST_TOKENS = 1024
MOST_TOKENS_WITH_REASONING = 8192
# Part of a model's identity. Raise it when the tensors that a model is given change.
_INPUT_FORMAT = 2
_ADVICE = "Check the name and the network connection. Without one, use vlm:FOLDER."

# Tiles would cut items in two. An image processor that has the setting on the left gets the values on the right.
_ONE_VIEW: dict[str, dict[str, Any]] = {
    "do_image_splitting": {"do_image_splitting": False},  # Idefics, SmolVLM, LFM2-VL
    "do_pan_and_scan": {"do_pan_and_scan": False},  # Gemma 3
    "split_image": {"split_image": False},  # Aria
    # InternVL's and Aya Vision's processors turn cropping on again at each call.
    "crop_to_patches": {"crop_to_patches": False, "min_patches": 1, "max_patches": 1},
    "resize_to_max_canvas": {"max_patches": 1},  # Llama 4
    "max_num_tiles": {"max_num_tiles": 1},  # Perception LM
    "max_slice_nums": {"max_slice_nums": 1},  # MiniCPM-V
    "max_crops": {"max_crops": 1},  # Molmo 2
    "dynamic_hd": {"dynamic_hd": 1},  # Phi-4
}


class VisionLanguageModel:
    """It answers greedily. Its weights are loaded at the first question that has no cached answer."""

    def __init__(self, name: str, device: str, precision: str) -> None:
        self._name, self._device = name, hardware.choose_device(device)
        is_bf16 = precision == "bf16" or (precision == "auto" and hardware.has_fast_bf16(self._device))
        self._dtype = torch.bfloat16 if is_bf16 else torch.float32
        transformers.utils.logging.disable_progress_bar()
        with fetching(f"vlm:{name}", _ADVICE):
            config_file = Path(transformers.utils.cached_file(name, "config.json"))
            self._processor = transformers.AutoProcessor.from_pretrained(name, trust_remote_code=False)
        if not getattr(self._processor, "image_processor", None) or not self._processor.chat_template:
            raise InputError(f"vlm:{name} does not chat about images. Name an instruction-tuned vision-language model.")
        turn_off_tiles(self._processor.image_processor)
        reasons_aloud = "think" in str(self._processor.chat_template).lower()
        self._most_tokens = MOST_TOKENS_WITH_REASONING if reasons_aloud else MOST_TOKENS
        self.facts = {"precision": "bf16" if is_bf16 else "fp32", "device": hardware.describe(self._device)}
        self.identity = json.dumps(
            [_revision(name, config_file), self.facts["precision"], self._most_tokens, _INPUT_FORMAT]
        )

    @cached_property
    def _model(self) -> Any:
        # Casting after loading would also round the rotary frequencies, which transformers keeps in float32.
        with fetching(f"vlm:{self._name}", _ADVICE):
            model = transformers.AutoModelForImageTextToText.from_pretrained(
                self._name, dtype=self._dtype, trust_remote_code=False, use_safetensors=True
            )
        # LLaVA's models work out the grid of tiles for themselves, and must agree with their processor.
        if hasattr(self._processor.image_processor, "image_grid_pinpoints"):
            model.config.image_grid_pinpoints = self._processor.image_processor.image_grid_pinpoints
        return model.to(self._device).eval()

    @torch.inference_mode()
    def ask(self, image: Image.Image, prompt: str) -> str:
        """The whole reply. It ends in `CUT_SHORT` if the model had not finished at the limit of tokens."""
        inputs = self._inputs(image, prompt)
        tokens = self._model.generate(**inputs, max_new_tokens=self._most_tokens, do_sample=False, num_beams=1)[0]
        start = 1 if self._model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        reply = tokens[start:].tolist()
        text = self._decode(reply)
        return text + CUT_SHORT if len(reply) >= self._most_tokens else text

    def _inputs(self, image: Image.Image, prompt: str) -> Any:
        image = _within_one_tile(image, self._processor.image_processor)
        turn = [{"role": "user", "content": [{"type": "image", "image": image}, {"type": "text", "text": prompt}]}]
        # In one call, the processor knows whether the template has already written the start token.
        inputs = self._processor.apply_chat_template(
            turn, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
        )
        return inputs.to(self._device, dtype=self._dtype)

    def _decode(self, tokens: list[int]) -> str:
        """Without special tokens, apart from those that show where the reasoning ends."""
        tokenizer = self._processor.tokenizer
        dropped = {
            token_id
            for token_id, token in tokenizer.added_tokens_decoder.items()
            if token.special and not any(word in token.content.lower() for word in ("think", "thought", "channel"))
        }
        return tokenizer.decode([token for token in tokens if token not in dropped]).strip()


def turn_off_tiles(image_processor: Any) -> None:
    """Make a processor show each image whole."""
    for sign, settings in _ONE_VIEW.items():
        if hasattr(image_processor, sign):
            for name, value in settings.items():
                setattr(image_processor, name, value)
    if hasattr(image_processor, "image_grid_pinpoints"):
        # LLaVA-NeXT and OneVision always add a grid to the whole image. A grid of one tile is the whole image again.
        tile = (getattr(image_processor, "crop_size", None) or image_processor.size)["height"]
        image_processor.image_grid_pinpoints = [[tile, tile]]


def _within_one_tile(image: Image.Image, image_processor: Any) -> Image.Image:
    """Llama 3.2's weights fix its number of tiles. It uses only the first for an image that fits there."""
    if not hasattr(image_processor, "max_image_tiles") or hasattr(image_processor, "do_image_splitting"):
        return image
    tile = image_processor.size["height"]
    fitted = image.copy()
    fitted.thumbnail((tile, tile))
    return fitted


def _revision(name: str, config_file: Path) -> str | list[str]:
    if Path(name).is_dir():
        return [file_digest(file) for file in sorted(Path(name).glob("*")) if file.is_file()]
    # A hub's files lie in a folder that is named after their revision.
    return config_file.parent.name
