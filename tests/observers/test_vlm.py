import os

import huggingface_hub
import numpy as np
import pytest
import tokenizers
import torch
import transformers
from PIL import Image, ImageDraw

from numerosity.observers.language import transformers_model as vlm
from numerosity.observers.language.replies import CUT_SHORT
from numerosity.observers.language.side_reading import side_in
from numerosity.observers.registry import open_observer

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
TEMPLATE = (
    "{{ bos_token }}{% for part in messages[0]['content'] %}"
    "{% if part['type'] == 'image' %}IMAGE{% else %} {{ part['text'] }}{% endif %}{% endfor %}"
)
TINY = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
TEXT = TINY | {"vocab_size": 16, "num_key_value_heads": 1, "head_dim": 8}
VISION = TINY | {"image_size": 32, "patch_size": 8}
NOISE = Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8))


def tiny_tokenizer(**image_tokens):
    """Like Gemma's, it adds a start token of its own."""
    words = ["<pad>", "<eos>", "<bos>", "<unk>", "left", "right", "more", "</think>", *image_tokens.values()]
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    core.post_processor = tokenizers.processors.TemplateProcessing("<bos> $A", special_tokens=[("<bos>", 2)])
    core.add_special_tokens(["</think>"])
    names = {f"{name}_token": f"<{name}>" for name in ("pad", "eos", "bos", "unk")}
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core,
        extra_special_tokens=image_tokens,
        model_input_names=["input_ids", "attention_mask"],
        **names,
    )


def tiny_gemma():
    pytest.importorskip("torch", minversion="2.6")  # which Gemma 3 needs
    tokenizer = tiny_tokenizer(image_token="<image>", boi_token="<boi>", eoi_token="<eoi>")
    images = transformers.Gemma3ImageProcessor(size={"height": 32, "width": 32})
    template = TEMPLATE.replace("IMAGE", "<boi>")
    processor = transformers.Gemma3Processor(images, tokenizer, chat_template=template, image_seq_length=4)
    config = transformers.Gemma3Config(
        text_config=TEXT, vision_config=VISION, mm_tokens_per_image=4, image_token_index=tokenizer.image_token_id
    )
    return processor, transformers.Gemma3ForConditionalGeneration(config)


def tiny_onevision():
    tokenizer = tiny_tokenizer(image_token="<image>", video_token="<video>")
    grids = [[32, 32], [32, 64], [64, 64]]
    images = transformers.LlavaOnevisionImageProcessor(size={"height": 32, "width": 32}, image_grid_pinpoints=grids)
    processor = transformers.LlavaOnevisionProcessor(
        images,
        tokenizer,
        transformers.LlavaOnevisionVideoProcessor(),
        num_image_tokens=16,
        vision_feature_select_strategy="full",
        chat_template=TEMPLATE.replace("IMAGE", "<image>"),
    )
    config = transformers.LlavaOnevisionConfig(
        text_config=TEXT | {"model_type": "qwen2"},
        vision_config=VISION | {"model_type": "siglip_vision_model"},
        image_grid_pinpoints=grids,
        image_token_index=tokenizer.image_token_id,
    )
    return processor, transformers.LlavaOnevisionForConditionalGeneration(config)


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setattr(vlm, "MOST_TOKENS", 6)

    def save(build):
        torch.manual_seed(0)
        for part in build():
            part.save_pretrained(tmp_path / "model")
        return str(tmp_path / "model")

    return save


def inputs_given(model, monkeypatch):
    """What `generate` gets when the model is asked about the noise."""
    given, generate = {}, model._model.generate

    def spy(**arguments):
        given.update(arguments)
        return generate(**arguments)

    monkeypatch.setattr(model._model, "generate", spy)
    model.ask(NOISE, "more left")
    return given


def test_the_inputs_are_those_of_the_documented_path(saved, monkeypatch):
    folder = saved(tiny_gemma)
    given = inputs_given(vlm.VisionLanguageModel(folder, "cpu", "fp32"), monkeypatch)
    turn = [{"role": "user", "content": [{"type": "image", "image": NOISE}, {"type": "text", "text": "more left"}]}]
    expected = transformers.AutoProcessor.from_pretrained(folder).apply_chat_template(
        turn, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
    )
    assert all(torch.equal(given[name], tensor) for name, tensor in expected.items())
    assert given["input_ids"][0].tolist().count(2) == 1


def test_bfloat16_leaves_the_rotary_frequencies_exact(saved, monkeypatch):
    folder = saved(tiny_gemma)
    model = vlm.VisionLanguageModel(folder, "cpu", "bf16")
    assert inputs_given(model, monkeypatch)["pixel_values"].dtype == model._model.dtype == torch.bfloat16
    exact = dict(transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32).named_buffers())
    frequencies = {name: values for name, values in model._model.named_buffers() if "inv_freq" in name}
    assert frequencies and all(torch.equal(values.float(), exact[name]) for name, values in frequencies.items())


def test_onevision_sees_only_the_whole_image(saved, monkeypatch):
    folder = saved(tiny_onevision)
    tiled = transformers.AutoProcessor.from_pretrained(folder).image_processor(NOISE, return_tensors="pt")
    assert tiled["pixel_values"].shape[1] == 5
    views = inputs_given(vlm.VisionLanguageModel(folder, "cpu", "fp32"), monkeypatch)["pixel_values"][0]
    assert len(views) == 2 and all(torch.equal(view, tiled["pixel_values"][0, 0]) for view in views)


@pytest.mark.parametrize(
    ("processor", "at_each_call"),
    [
        ("Idefics3ImageProcessor", {}),
        ("GotOcr2ImageProcessor", {"crop_to_patches": True}),
        ("LlavaNextImageProcessor", {}),
        ("MllamaImageProcessor", {}),
    ],
)
def test_no_view_holds_only_a_part_of_the_image(processor, at_each_call):
    def views_with_one_shade(image, processor):
        pixels = processor(image, return_tensors="pt", **at_each_call)["pixel_values"]
        views = pixels.reshape(-1, pixels.shape[-3:].numel())
        return sum(0 < float(view.max() - view.min()) < 2 for view in views)  # padding is flat; black to white is 2

    image = Image.new("RGB", (1024, 1024), (128, 128, 128))
    ImageDraw.Draw(image).rectangle((0, 0, 99, 99), "black")
    ImageDraw.Draw(image).rectangle((924, 924, 1023, 1023), "white")
    processor = getattr(transformers, processor)(image_mean=[0.5] * 3, image_std=[0.5] * 3)
    assert views_with_one_shade(image, processor) > 0
    vlm.turn_off_tiles(processor)
    assert views_with_one_shade(vlm._within_one_tile(image, processor), processor) == 0


@pytest.mark.parametrize(
    ("words", "choice"), [("left more </think> right <eos>", "b"), ("left left </think> more more left", "")]
)
def test_reasoning_stays_marked_and_a_reply_at_the_limit_is_unread(saved, monkeypatch, words, choice):
    model = vlm.VisionLanguageModel(saved(tiny_gemma), "cpu", "fp32")
    reply = torch.tensor([model._processor.tokenizer.convert_tokens_to_ids(words.split())])
    monkeypatch.setattr(model._model, "generate", lambda input_ids, **_: torch.cat([input_ids, reply], dim=1))
    said = model.ask(NOISE, "more")
    assert "</think>" in said and "<eos>" not in said
    assert said.endswith(CUT_SHORT) == (choice == "") and side_in(said) == choice


@pytest.fixture
def smolvlm():
    """Only the download may skip the test. Whatever goes wrong in loading the files fails it."""
    try:
        huggingface_hub.snapshot_download(
            SMOLVLM, allow_patterns=["*.json", "*.txt", "model.safetensors"], ignore_patterns="onnx/*"
        )
    except OSError as error:
        if "CI" in os.environ:
            raise
        pytest.skip(f"{SMOLVLM} cannot be downloaded: {error}")
    return f"vlm:{SMOLVLM}"


def test_a_real_model_sees_the_image_and_is_not_loaded_for_a_cached_answer(smolvlm, tmp_path, monkeypatch):
    def opened():
        return open_observer(smolvlm, {"cache": tmp_path / "answers"}, 0).observer

    image = Image.new("RGB", (512, 512), "white")
    ImageDraw.Draw(image).ellipse((100, 100, 400, 400), "red")
    answer = opened().ask(image, "What colour is the circle? Answer with one word.")
    assert "red" in answer.lower() and "<" not in answer
    monkeypatch.setattr(vlm.VisionLanguageModel, "_model", None)
    assert opened().ask(image, "What colour is the circle? Answer with one word.") == answer
