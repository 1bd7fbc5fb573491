"""Each way in which an ordinary table could give a wrong answer, on simulated subjects whose rule is known."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.special import ndtr

import numerosity
from numerosity import InputError, analyze


def simulated(follows="count", subjects=("s1", "s2"), trials=150, seed=0):
    random, rows = np.random.default_rng(seed), len(subjects) * trials
    table = pd.DataFrame({"subject": np.repeat(subjects, trials), "count_a": random.integers(8, 20, rows)})
    table["count_b"] = table["count_a"] + random.choice([-5, -3, -1, 2, 4, 8], rows)
    for side in "ab":
        table[f"area_{side}"] = (table[f"count_{side}"] * random.uniform(100, 300, rows)).round(1)
    p_b = ndtr(3.5 * np.log(table[f"{follows}_b"] / table[f"{follows}_a"]))
    return table.assign(choice=np.where(random.random(rows) < p_b, "b", "a"))


TRIALS, AREA_USER = simulated(), simulated("area")
B_IS_LARGER = TRIALS["count_b"] > TRIALS["count_a"]
CORRECT = ((TRIALS["choice"] == "b") == B_IS_LARGER).astype(int)
SCORED = TRIALS.assign(correct=CORRECT)
GUESSES = simulated(trials=20, seed=1).assign(choice=["a", "b"] * 20)


def pooled(result):
    return result.coefficients.query("subject == 'all'").set_index("term")["estimate"]


def assert_same(result, expected, dropped=0):
    assert result.summary["verdict"] == expected.summary["verdict"]
    assert pooled(result).to_dict() == pytest.approx(pooled(expected).to_dict(), abs=2e-3, nan_ok=True)
    means = [each.group.set_index("term")["mean"].to_dict() for each in (result, expected)]
    assert means[0] == pytest.approx(means[1], abs=2e-3, nan_ok=True)
    assert result.dropped["rows"].sum() == dropped


@pytest.fixture(scope="module")
def clean():
    return analyze(TRIALS)


# Cues


@pytest.mark.parametrize("name", ["xpos_{}", "{}_dots.started", "Luminance {}", "look_{}", "onsets_{}"])
def test_an_unknown_pair_of_columns_is_no_cue(name):
    table, random = AREA_USER.drop(columns=["area_a", "area_b"]), np.random.default_rng(0)
    extra = {name.format(side): random.uniform(1, 9, len(table)) for side in ("left", "right")}
    result = analyze(table.assign(**extra))
    assert (result.summary["verdict"], result.summary["cues"]) == ("not identifiable", [])


def test_a_named_pair_is_a_cue():
    table = AREA_USER.rename(columns={"area_a": "Ink left", "area_b": "Ink right"})
    assert analyze(table, cues="ink").summary["verdict"] == "ink"


@pytest.mark.parametrize(
    ("name", "from_item_area"),
    [("radius_{}", lambda area: (area / np.pi) ** 0.5), ("DotDiameter{} (px)", np.sqrt), ("{}_dot_area", np.abs)],
)
def test_area_is_derived_from_the_size_of_the_items(name, from_item_area):
    sizes = {
        name.format(word): from_item_area(AREA_USER[f"area_{side}"] / AREA_USER[f"count_{side}"])
        for side, word in (("a", "Left"), ("b", "Right"))
    }
    table = AREA_USER.drop(columns=["area_a", "area_b"]).assign(**sizes)
    assert analyze(table).summary["verdict"] == "area"
    assert analyze(table.assign(**dict.fromkeys(sizes, 5))).summary["verdict"] == "not identifiable"


def test_unknown_columns_do_not_keep_images_from_being_measured(tmp_path):
    for count in (2, 3):
        image = np.zeros((40, 80), np.uint8)
        for item in range(count):
            image[10:20, 5 + 20 * item : 15 + 20 * item] = 255
        Image.fromarray(image).save(tmp_path / f"{count}.png")
    table = pd.DataFrame({"count_a": [2, 3] * 6, "count_b": [3, 2] * 6, "choice": "a", "x_left": 1.5, "x_right": 7.5})
    table = table.assign(file_a=table["count_a"].map("{}.png".format), file_b=table["count_b"].map("{}.png".format))
    table.to_csv(tmp_path / "trials.csv", index=False)
    assert "convex_hull" in analyze(tmp_path / "trials.csv").summary["cues"]


def test_the_headline_names_the_cue_that_adds_most_to_number():
    random = np.random.default_rng(0)
    table = simulated(trials=1500).assign(**{f"hull_{side}": random.lognormal(9, 0.4, 3000) for side in "ab"})
    p_b = ndtr(4 * np.log(table["count_b"] / table["count_a"]) + 0.8 * np.log(table["hull_b"] / table["hull_a"]))
    result = analyze(table.assign(choice=np.where(random.random(3000) < p_b, "b", "a")))
    assert result.verdicts["cue"].tolist() == ["convex_hull"] * 3
    assert "Convex hull also sways" in result.summary["answer"][0]


# Responses


@pytest.mark.parametrize(
    ("keys", "timeout"),
    [(("f", "j"), "timeout"), ((1, 2), 0), (("left", "right"), "zu spät"), (("z", "m"), "XXX"), (("f", "j"), None)],
)
def test_a_timeout_is_dropped_and_not_scored(clean, keys, timeout):
    answered = SCORED.assign(choice=TRIALS["choice"].map(dict(zip("ab", keys, strict=True))))
    late = simulated(trials=60, seed=2).assign(choice=timeout, correct=0)
    table = pd.concat([answered, late])
    assert_same(analyze(table), clean, dropped=120)
    if timeout in ("timeout", 0, None):
        assert pooled(analyze(table[["choice", "correct"]]))["accuracy"] == pytest.approx(100 * CORRECT.mean())


def test_keys_that_change_sides_between_subjects_are_read_from_the_scores(clean):
    keys = np.where((TRIALS["choice"] == "b") == (TRIALS["subject"] == "s1"), "j", "f")
    assert_same(analyze(pd.concat([SCORED.assign(choice=keys), GUESSES.assign(choice="x", correct=0)])), clean, 40)


def test_a_timeout_may_show_only_in_the_reaction_time(clean):
    table = pd.concat([SCORED.assign(rt=0.6), GUESSES.assign(correct=0, rt=0)]).drop(columns="choice")
    assert_same(analyze(table), clean, dropped=40)
    timed_only_when_correct = SCORED.assign(rt=np.where(CORRECT, 0.6, np.nan)).drop(columns="choice")
    assert_same(analyze(timed_only_when_correct), clean)


@pytest.mark.parametrize("sides", [(0, 1), (1, 2), ("left", "right")])
def test_a_correct_column_that_holds_the_side_is_no_score(clean, sides):
    table = TRIALS.assign(correct=B_IS_LARGER.map({False: sides[0], True: sides[1]}))
    assert_same(analyze(table.rename(columns={"choice": "answer"})), clean)
    assert analyze(table, formula="correct ~ 1").models["successes"].item() == CORRECT.sum()
    with pytest.raises(InputError, match=r"holds the correct side.*--column choice=NAME"):
        analyze(table.drop(columns="choice"))


def test_a_correct_column_that_holds_the_key_decodes_the_responses(clean):
    table = TRIALS.assign(choice=TRIALS["choice"].map({"a": "f", "b": "j"}), correct=np.where(B_IS_LARGER, "j", "f"))
    assert_same(analyze(table), clean)


def test_an_answer_key_is_not_taken_for_the_responses():
    with pytest.raises(InputError, match="always the correct side"):
        analyze(SCORED.drop(columns="choice").assign(answer=np.where(B_IS_LARGER, "right", "left")))


@pytest.mark.parametrize("words", [("error", "correct"), ("miss", "hit"), ("Wrong", "Right"), ("N", "Y")])
def test_one_vocabulary_of_scores_serves_every_fit(clean, words):
    table = TRIALS.drop(columns="choice").assign(correct=CORRECT.map(dict(enumerate(words))))
    assert_same(analyze(table), clean)
    for columns in (list(table), ["subject", "correct"]):
        assert analyze(table[columns], formula="correct ~ 1").models["successes"].item() == CORRECT.sum()
    only_for_the_formula = table[["correct"]].rename(columns={"correct": "outcome"})
    assert analyze(only_for_the_formula, formula="outcome ~ 1").models["successes"].item() == CORRECT.sum()


def test_unknown_counts_are_said_to_be_lacking():
    result = analyze(SCORED.rename(columns={"count_a": "Image1N", "count_b": "Image2N"}))
    assert "Image1N" in result.summary["answer"][-1] and "--column count_a=NAME" in result.summary["answer"][-1]


# Phases


@pytest.mark.parametrize(
    ("practice", "test"),
    [
        ({"phase": "practice"}, {"phase": "test"}),
        ({"Procedure[Trial]": "PracProc"}, {"Procedure[Trial]": "TrialProc"}),
        ({"Teil": "Übung"}, {"Teil": "Haupt"}),
        ({"block": "Practice 1"}, {"block": "2"}),
        ({"is_practice": True}, {"is_practice": False}),
        ({"practice_loop.thisN": 3}, {"trials.thisN": 3}),
    ],
)
def test_practice_is_left_out_and_counted(clean, practice, test):
    table = pd.concat([GUESSES.assign(**practice), TRIALS.assign(**test)])
    assert_same(analyze(table), clean, dropped=40)
    assert analyze(table, column="phase=").summary["trials"] == 340


def test_practice_is_kept_when_it_is_asked_for():
    table = pd.concat([GUESSES.assign(phase="practice"), TRIALS.assign(phase="test")])
    assert analyze(table, where="phase=practice").summary["trials"] == 40
    assert set(analyze(table, by="phase").verdicts["phase"]) == {"practice", "test"}


@pytest.mark.parametrize(
    ("column", "labels"), [("phase", (1, 2)), ("trial_type", ("Training", "Probe")), ("is_probe", (False, True))]
)
def test_other_phases_are_not_pooled_unasked(clean, column, labels):
    table = pd.concat([GUESSES.assign(**{column: labels[0]}), TRIALS.assign(**{column: labels[1]})])
    weber = analyze(table).coefficients.query("subject == 'all' and term == 'weber_log'")["estimate"]
    assert len(weber) == 2 and weber.iloc[1] == pytest.approx(pooled(clean)["weber_log"])
    assert analyze(table, by="none").summary["by"] == []


# Codes and slips


@pytest.mark.parametrize("value", [999, 99, -1, -999, 1212])
def test_a_code_or_a_slip_among_counts_moves_nothing(clean, value):
    result = analyze(pd.concat([TRIALS, GUESSES[:2].assign(count_a=value)]))
    assert_same(result, clean, dropped=2)
    assert result.set_aside["value"].tolist() == [str(value)] * 2


@pytest.mark.parametrize("value", [999, 99999, -1, 0])
def test_a_code_among_cues_counts_as_an_empty_cell(tmp_path, value):
    is_coded = AREA_USER.index % 25 == 0
    AREA_USER.assign(area_a=AREA_USER["area_a"].mask(is_coded, value)).to_csv(tmp_path / "t.csv", index=False)
    result = analyze(tmp_path / "t.csv")
    assert_same(result, analyze(AREA_USER.assign(area_a=AREA_USER["area_a"].mask(is_coded))))
    assert result.summary["verdict"] == "area"
    assert result.set_aside["row"].tolist() == list(range(2, 302, 25))


def test_a_value_that_is_part_of_the_design_is_not_dropped():
    table = TRIALS.assign(count_b=np.where(TRIALS.index % 2, 99, TRIALS["count_b"]))
    with pytest.raises(InputError, match=r"holds 99 in 50% of the rows.*--keep-outliers"):
        analyze(table)
    assert analyze(table, keep_outliers=True).summary["trials"] == 300


@pytest.mark.parametrize("answer", [999, 2626, 2, -1, "2o", "don't know"])
def test_a_slip_among_estimates_is_named_and_moves_nothing(answer):
    counts = np.tile([8, 16, 26, 40], 30)
    table = pd.DataFrame(
        {"count": counts, "estimate": (counts * np.random.default_rng(0).lognormal(0, 0.15, 120)).round()}
    )
    result = analyze(pd.concat([table, pd.DataFrame({"count": [26], "estimate": [answer]})]))
    assert_same(result, analyze(table), dropped=1)
    assert "row 120" in result.dropped["reason"].item()


def test_noisy_estimates_are_not_taken_for_slips():
    random, counts = np.random.default_rng(0), np.tile([1, 2, 3, 10, 30, 90], 500)
    estimates = np.where(counts < 4, counts, (2 * counts**0.6 * random.lognormal(0, 0.5, 3000)).round())
    assert analyze(pd.DataFrame({"count": counts, "estimate": estimates})).dropped.empty


# Sessions and files


def learning_sessions():
    """Twelve sessions of 20 trials, in which the subject is always right from the ninth on."""
    table = pd.DataFrame(
        {"subject": "crow", "session": np.repeat(np.arange(1, 13), 20), "trial": np.tile(range(20), 12)}
    )
    return table.assign(correct=((table["session"] >= 9) | (table["trial"] % 2 == 0)).astype(int))


def test_sessions_run_in_their_natural_order(tmp_path):
    table = learning_sessions()
    expected = analyze(table.drop(columns=["session", "trial"]), criterion="18/20").criterion
    for session, rows in table.groupby("session"):
        rows.drop(columns="session").to_csv(tmp_path / f"crow_session{session}.csv", index=False)
    dates = table["session"].map(lambda session: f"{14 + session % 2 * -1}.{session}.2024")
    shuffled = [table.sample(frac=1, random_state=0), table.assign(date=dates).drop(columns="session")[::-1]]
    for source in (tmp_path, *shuffled):
        assert analyze(source, criterion="18/20").criterion.equals(expected)
    assert expected["trials"].item() == 240


def test_a_second_save_is_told_from_a_second_session(tmp_path):
    table = TRIALS[:100]
    for name in ("monday", "tuesday"):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    with pytest.raises(InputError, match="a copy or another session"):
        analyze(tmp_path)
    for name in ("monday", "tuesday"):
        table.assign(rt=np.linspace(0.4, 0.9, 100)).to_csv(tmp_path / f"{name}.csv", index=False)
    assert analyze(tmp_path).summary["trials"] == 100


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["José", "Müller–Søren", "µ°"])
def test_text_is_decoded(tmp_path, encoding, name):
    TRIALS[:30].assign(subject=f"{name}1").to_csv(tmp_path / "t.csv", index=False, encoding=encoding)
    assert analyze(tmp_path / "t.csv").verdicts["subject"][0] == f"{name}1".replace("µ", "μ")


def test_as_eprime_exports_it(clean, tmp_path):
    keys = {"a": "f", "b": "j"}
    table = TRIALS.drop(columns="choice").rename(columns={"count_a": "NumLeft[Trial]", "count_b": "NumRight[Trial]"})
    table = table.assign(**{"Intro.RESP": "{SPACE}", "Stim.RESP": TRIALS["choice"].map(keys)})
    table["Stim.CRESP"] = np.where(B_IS_LARGER, "j", "f")
    (tmp_path / "t.txt").write_text("C:\\data\\dots.emrg2\n" + table.to_csv(sep="\t", index=False), "utf-16")
    assert_same(analyze(tmp_path / "t.txt"), clean)


@pytest.mark.parametrize("separator", [",", ";"])
def test_long_cells_and_lists_of_numbers_block_nothing(clean, tmp_path, separator):
    track = ", ".join(f"x{step}: 1" for step in range(30_000))
    table = TRIALS.assign(track=[track, *[""] * 299], Onsets_1="2 5 6 2", Onsets_2="7 3 2 2")
    table.to_csv(tmp_path / "t.csv", index=False, sep=separator)
    assert_same(analyze(tmp_path / "t.csv"), clean)


def test_a_workbook_is_read_as_it_looks(clean, tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["subject", "Count", None, "Area", None, "choice", "phase"])
    sheet.append([None, "left", "right", "left", "right", None, None])
    for row in pd.concat([GUESSES, TRIALS]).itertuples(index=False):
        sheet.append(list(row))
    sheet["G3"], sheet["G43"] = "practice", "test"
    for area in ("A1:A2", "B1:C1", "D1:E1", "F1:F2", "G1:G2", "G3:G42", "G43:G342", "A43:A192"):
        sheet.merge_cells(area)
    book.copy_worksheet(sheet).sheet_state = "hidden"
    book.save(tmp_path / "t.xlsx")
    assert_same(analyze(tmp_path / "t.xlsx", where="phase!=practice"), clean, dropped=40)


def test_a_header_that_looks_like_a_formula_stays_text(tmp_path):
    analyze(TRIALS.assign(**{"=1+1": ["x", "y"] * 150}), by="=1+1", out=tmp_path)
    assert (tmp_path / "verdicts.csv").read_text(encoding="utf-8-sig").startswith("'=1+1")
    assert "=1+1" in numerosity.load(tmp_path).verdicts


# Any mixture of harmless changes

IRRELEVANT = {
    "rt": lambda random: random.uniform(0.3, 2, 300),
    "weight": lambda random: random.uniform(20, 30, 300).round(1),
    "notes": lambda random: random.choice(["", "tired", "1,5", "NA", "after practice"], 300),
    "frameRate": lambda random: 60,
    "age": lambda random: np.repeat([999, 24], 150),
    "time_{}": lambda random: random.uniform(0, 900, 300),
    "colour_{}": lambda random: random.choice(["red", "blue"], 300),
    "{}_dots.stopped": lambda random: random.normal(0, 1, 300),
    "seed{}": lambda random: random.integers(0, 3, 300),
}
SIDE_NAMES = [("_a", "_b"), (" left", " right"), ("L", "R"), ("_1", "_2"), ("First", "Second")]
RESPONSE_CODES = [("a", "b"), ("Left", "RIGHT"), ("f", "j"), (0, 1), (1, 2), ("ArrowLeft", "ArrowRight")]
SCORE_CODES = [None, (0, 1), (False, True), ("error", "correct"), ("miss", "hit")]


@settings(max_examples=40)
@given(
    extra=st.sets(st.sampled_from(sorted(IRRELEVANT))),
    sides=st.sampled_from(SIDE_NAMES),
    count_name=st.sampled_from(["count", "N", "Numerosity", "num"]),
    area_name=st.sampled_from(["area", "Total Area", "surface"]),
    responses=st.sampled_from(RESPONSE_CODES),
    scores=st.sampled_from(SCORE_CODES),
    separator=st.sampled_from(",;\t"),
    seed=st.integers(0, 10_000),
)
def test_harmless_changes_give_the_same_result_or_a_stop_with_its_cause(
    clean, tmp_path, extra, sides, count_name, area_name, responses, scores, separator, seed
):
    random = np.random.default_rng(seed)
    table = TRIALS.assign(choice=TRIALS["choice"].map(dict(zip("ab", responses, strict=True))))
    for stem, name in (("count", count_name), ("area", area_name)):
        table = table.rename(columns={f"{stem}_a": name + sides[0], f"{stem}_b": name + sides[1]})
    if scores:
        table["correct"] = CORRECT.map(dict(enumerate(scores)))
    for name in sorted(extra):
        table = table.assign(**{name.format(side): IRRELEVANT[name](random) for side in ("left", "right")})
    table = table.iloc[random.permutation(300), random.permutation(table.shape[1])]
    table.to_csv(tmp_path / "t.csv", sep=separator, index=False)
    if scores is None and responses in [("f", "j"), (0, 1), (1, 2)]:
        with pytest.raises(InputError, match=r"nothing says what they mean\. Give --responses"):
            analyze(tmp_path / "t.csv")
    else:
        assert_same(analyze(tmp_path / "t.csv"), clean)
