import hashlib
import json
import math
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from numerosity.observers.language.cache import CachedAsker
from numerosity.observers.language.number_reading import number_in
from numerosity.observers.language.replies import CUT_SHORT
from numerosity.observers.language.side_reading import side_in

BATCHES = {
    file.stem: [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    for file in sorted((Path(__file__).parent / "answers").glob("*.jsonl"))
}
ANSWERS = [answer for batch in BATCHES.values() for answer in batch]
IMAGE = Image.new("RGB", (8, 8))


def read(question, text):
    """In the terms of the labels: `left`, `right`, a count, or None."""
    if question == "side":
        return {"a": "left", "b": "right", "": None}[side_in(text)]
    count = number_in(text)
    return None if math.isnan(count) else count


def test_no_labelled_answer_is_misread():
    assert len(ANSWERS) >= 200
    assert [
        answer for answer in ANSWERS if read(answer["question"], answer["text"]) not in (None, answer["label"])
    ] == []


@pytest.mark.parametrize("question", ["side", "number"])
def test_nearly_all_clear_answers_are_read(question):
    clear = [answer for answer in ANSWERS if answer["question"] == question and answer["label"] is not None]
    unread = [answer["text"] for answer in clear if read(question, answer["text"]) is None]
    assert len(unread) <= 0.05 * len(clear), unread


@pytest.mark.parametrize(
    ("question", "text", "expected"),
    [
        ("side", "The left panel has a lower count", "right"),
        ("side", "Left: 5, right: 8. Answer: right", "right"),
        ("number", "3 rows of 4, so 12", 12),
        ("number", "7 shapes scattered over a black background", 7),
        ("number", "429", None),
        ("number", "I count 8. Oh, I missed one dot.", None),
    ],
)
def test_forms_that_mislead_a_search_for_words(question, text, expected):
    assert read(question, text) == expected


@settings(derandomize=True)
@given(st.sampled_from(ANSWERS), st.lists(st.sampled_from(ANSWERS), max_size=5))
def test_tagged_reasoning_changes_nothing_and_is_no_answer_until_it_ends(answer, thoughts):
    question, text = answer["question"], answer["text"]
    reasoning = " ".join(thought["text"] for thought in thoughts)
    assert read(question, f"<think>{reasoning}</think>{text}") == read(question, text)
    assert read(question, f"{text}<think>") is None
    assert read(question, text + CUT_SHORT) is None


@pytest.mark.parametrize("filler", ["I count 3 on the left. ", "left 1, ", "<think>", "((", "9", " ", "\\boxed{"])
def test_the_answer_is_found_after_a_long_reply(filler):
    reasoning = filler * (30_000 // len(filler)) + ("</think>" if filler == "<think>" else "")
    assert side_in(f"{reasoning}\nFinal answer: right") == "b"
    assert number_in(f"{reasoning}\nFinal answer: 12") == 12


PIECES = ["left", "right", "more", "7", "one", "so", "not", "wait", "dots", *"(){}:,.=\n", "'", '"', "answer", "²", "٣"]


@settings(derandomize=True, max_examples=300)
@given(st.text() | st.lists(st.sampled_from(PIECES)).map(" ".join))
def test_any_text_is_read_without_a_crash(answer):
    assert side_in(answer) in ("a", "b", "")
    assert not number_in(answer) < 0


def test_an_answer_cached_by_an_earlier_release_is_not_reused(tmp_path):
    key = hashlib.sha256(f"model\0prompt\0{IMAGE.size}".encode() + IMAGE.tobytes()).hexdigest()
    with closing(sqlite3.connect(tmp_path / "cache")) as database, database:
        database.execute("CREATE TABLE answers (key TEXT PRIMARY KEY, answer TEXT)")
        database.execute("INSERT INTO answers VALUES (?, ?)", (key, "<think>I start with the left"))
    assert CachedAsker(lambda image, prompt: "right", 8, "model", tmp_path / "cache").ask(IMAGE, "prompt") == "right"


@pytest.mark.parametrize("failure", ["ERROR: HTTP Error 429", None, OSError(7), {"error": {"code": 500}}])
def test_a_failure_is_unread_and_is_asked_again(tmp_path, failure):
    replies = iter([failure, "4", "5"])
    observer = CachedAsker(lambda image, prompt: next(replies), 8, "model", tmp_path / "cache")
    assert [read("number", observer.ask(IMAGE, "prompt")) for _ in range(3)] == [None, 4, 4]
