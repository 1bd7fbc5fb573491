"""`analyze` on real data, and on tables as labs and experiment programs save them."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr

import numerosity
from numerosity import InputError, analyze
from numerosity.readers import cells

SHAPES = {"numerosities": [4, 6], "per_numerosity": 15, "size": 160, "shape": ["circle", "star", "square"]}
SHAPES |= {"mix_shapes": "images", "unevenness": 0.8, "vary": {"area": [300, 900]}, "pairs": {"ratios": [1.5, 2]}}


def simulated(subjects=("s1", "s2"), trials=120, seed=0):
    random, rows = np.random.default_rng(seed), len(subjects) * trials
    table = pd.DataFrame({"subject": np.repeat(subjects, trials)})
    table["count_a"] = random.integers(6, 20, rows)
    table["count_b"] = table["count_a"] + random.choice([-5, -3, -1, 2, 4, 8], rows)
    for cue in ("area_a", "area_b", "convex_hull_a", "convex_hull_b"):
        table[cue] = random.uniform(500, 3000, rows).round(2)
    drive = 3 * np.log(table["count_b"] / table["count_a"])
    return table.assign(choice=np.where(random.random(rows) < ndtr(drive), "b", "a"))


TRIALS = simulated()
CORRECT = ((TRIALS["choice"] == "b") == (TRIALS["count_b"] > TRIALS["count_a"])).astype(int)


def estimates(result, subject="all"):
    return result.coefficients[result.coefficients["subject"] == subject].set_index("term")["estimate"]


@pytest.fixture(scope="module")
def clean():
    return analyze(TRIALS)


def assert_same(result, clean):
    assert result.verdicts[["subject", "verdict"]].equals(clean.verdicts[["subject", "verdict"]])
    for subject in ("s1", "all"):
        assert estimates(result, subject).to_dict() == pytest.approx(estimates(clean, subject).to_dict(), abs=1e-4)


def test_matches_rs_probit_fits(outside_data, command, tmp_path):
    names = {"size": "Dur", "spacing": "Tmp_sp"}
    columns = [f"--column={cue}_{side}={name}_{at}" for cue, name in names.items() for at, side in enumerate("ab", 1)]
    options = ["--where", "Resp_rt>=0.2", "--where", "Resp_rt<=4", "--cues", "size,spacing", "--lapse", 0, "--out", "o"]
    done = command("analyze", outside_data / "choices" / "sequences.csv", *columns, *options)
    assert done.returncode == 0, done.stderr
    assert "342 of 6,000 rows were dropped" in done.stdout
    ours = pd.read_csv(tmp_path / "o" / "coefficients.csv", dtype={"subject": str}).set_index(["subject", "term"])
    reference = json.loads((outside_data / "reference" / "probit-sequences.json").read_text())["sequences"]
    assert len(reference["subjects"]) == 50
    for subject, fit in (reference["subjects"] | {"all": reference["pooled"]}).items():
        own = ours.loc[[(subject, term) for term in ("bias", "number", "size", "spacing")]]
        assert own["estimate"].tolist() == pytest.approx(list(fit["coef"].values()), abs=1e-3)
        assert own["se"].tolist() == pytest.approx(list(fit["se"].values()), abs=1e-3)
    group = numerosity.load(tmp_path / "o").group.set_index("term")
    assert group.loc["number", "mean"] == pytest.approx(reference["mean_of_subjects"]["num"], abs=1e-3)


def test_chick_neurons_match_rs_anova(outside_data):
    path = outside_data / "neurons" / "chick-spike-counts.csv"
    with pytest.raises(InputError, match="--column spikes=spikes_stim or --column spikes=spikes_trial"):
        analyze(path)
    result, reference = analyze(path, column="spikes=spikes_stim"), outside_data / "reference" / "chick-anova.csv"
    reference = pd.read_csv(reference).set_index("neuron").loc[result.neurons["neuron"]]
    ours = result.neurons[["trials", "f_number", "p_set", "p_interaction", "preferred_numerosity"]]
    assert ours.to_numpy() == pytest.approx(reference[["n", "F_number", "p_control", "p_interaction", "preferred"]])
    assert result.neurons["selective"].sum() == 53
    assert result.plot().axes[0].lines


def test_neurons_that_follow_the_set_or_nothing_are_not_selective():
    random, counts, sets = np.random.default_rng(0), np.tile(np.arange(5), 60), np.repeat(["area", "edge"], 150)
    rates = {"tuned": 2 + 9 * (counts == 0), "set": 2 + 2 * counts * (sets == "area"), "noise": 4 + 0 * counts}
    table = pd.concat(
        pd.DataFrame({"unit": name, "n": counts, "control": sets, "spikes": random.poisson(rate)})
        for name, rate in rates.items()
    )
    result = analyze(pd.concat([table, table[:1].assign(unit="brief")]))
    assert result.verdicts["verdict"].tolist() == ["number", "not identifiable", "chance", "not identifiable"]
    assert result.tuning_curves.query("scaled == 1")["numerosity"].tolist() == [0]


def test_formulas_match_lme4(outside_data):
    folder, references = outside_data / "choices", outside_data / "reference"
    bees = json.loads((references / "lme4-real.json").read_text())["fits"][0]
    herds = json.loads((references / "lme4-simulated.json").read_text())["fits"][0]
    for result, reference in (
        (analyze(folder / "honeybees.csv", formula=bees["formula"], where="Test=1"), bees),
        (analyze(folder / "cbpp.csv", formula=herds["formula"].replace("~period", "~factor(period)")), herds),
    ):
        assert result.coefficients["estimate"].tolist() == pytest.approx([*reference["fixef"].values()], abs=1e-3)
        assert result.coefficients["se"].tolist() == pytest.approx([*reference["se"].values()], abs=1e-3)
    apart = analyze(folder / "honeybees.csv", column={"correct": "Choice"}, criterion="8/10")
    assert "--column subject=Ieven+Bee" in apart.summary["notes"][0]
    assert len(analyze(folder / "honeybees.csv", column=["correct=Choice", "subject=Ieven+Bee"]).verdicts) == 27


def test_dogs_with_sides_and_scores(outside_data):
    path, table = outside_data / "choices" / "dogs.csv", pd.read_csv(outside_data / "choices" / "dogs.csv")
    with pytest.raises(InputError, match="--column correct=choice"):
        analyze(path)
    assert estimates(analyze(path, column="correct=choice"))["accuracy"] == pytest.approx(100 * table["choice"].mean())
    by_side = analyze(path, column="choice=choice_side", where="study=Current study")
    assert by_side.dropped["rows"].tolist() == [5111, 3]


def test_the_published_dog_values_come_out(outside_data):
    dogs = pd.read_csv(outside_data / "choices" / "dogs.csv").query("study == 'Current study'")
    blocks = dogs.groupby(["dog_id", "block"])["trial"].transform("size")
    dogs = dogs[(dogs.groupby("dog_id")["block"].transform("max") >= 10) & (blocks == 11)]
    formulas = [f"choice ~ {term} + (1|dog_id)" for term in ("1", "diff", "ratio")]
    result = analyze(dogs, column="correct=choice", where="pair!=1:6", formula=formulas)
    assert estimates(result)["accuracy"] == pytest.approx(78.4, abs=0.05)
    assert result.models["bayes_factor"].tolist() == pytest.approx([1, 2531.3, 15.9], abs=0.11)


def test_a_formula_may_use_what_the_task_worked_out():
    result = analyze(TRIALS, formula=["correct ~ 1 + (1|subject)", "correct ~ ratio + (1|subject)"])
    assert result.models["successes"].tolist() == [CORRECT.sum()] * 2
    assert result.models["weight"][1] > 0.99


KEYS = TRIALS["choice"].map({"a": "f", "b": "j"})
RENAMED = TRIALS.rename(columns=lambda name: name.replace("_a", " Left").replace("_b", " Right").title())
FORMS = {
    "words": (RENAMED.assign(Choice=TRIALS["choice"].map({"a": "Left", "b": "RIGHT "})), {}),
    "scores": (TRIALS.drop(columns="choice").assign(correct=CORRECT.map({0: "incorrect", 1: "correct"})), {}),
    "keys and scores": (TRIALS.assign(choice=KEYS, correct=CORRECT == 1), {}),
    "keys": (TRIALS.assign(choice=KEYS), {"responses": "f=a,j=b"}),
    "the number chosen": (TRIALS.assign(choice=TRIALS["count_a"].where(KEYS == "f", TRIALS["count_b"])), {}),
    "own names": (
        TRIALS.rename(columns={"count_a": "LeftN", "subject": "Vp"}),
        {"column": ["subject=vp", "count_a=LeftN"]},
    ),
    "colours": (
        TRIALS.assign(choice=KEYS.map({"f": "blue", "j": "red"})).rename(
            columns=lambda name: name.replace("_b", "_red").replace("_a", "_blue")
        ),
        {"column": {"count_a": "count_blue", "count_b": "count_red"}},
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_way_to_write_a_response(clean, form):
    assert_same(analyze(FORMS[form][0], **FORMS[form][1]), clean)


def test_as_a_spreadsheet_saves_it(clean, tmp_path):
    text = TRIALS.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n").replace("s2", ";;;;;;;\r\ns2", 1)
    (tmp_path / "a.CSV").write_text(f"Dots, spring 2024\r\n\r\n{text}Total;;;;;;;240\r\n", "utf-8-sig", newline="")
    with pd.ExcelWriter(tmp_path / "b.xlsx") as book:
        pd.DataFrame({"Notes": ["Room 3"]}).to_excel(book, sheet_name="notes", index=False)
        for name, own in TRIALS.groupby("subject"):
            own.to_excel(book, sheet_name=name, startrow=2, startcol=1, index=False)
    for name in ("a.CSV", "b.xlsx"):
        assert_same(analyze(tmp_path / name), clean)


def test_ids_stay_text_and_unclear_numbers_take_an_option(tmp_path):
    (tmp_path / "t.csv").write_text("subject,count,estimate\n07,900,950\n7,900,1.100\n1.1,5,5\n1.10,5,5\n")
    with pytest.raises(InputError, match=r"row 3: estimate holds '1\.100'"):
        analyze(tmp_path / "t.csv")
    means = analyze(tmp_path / "t.csv", decimal=",").by_count.set_index("subject")["mean"].drop("all")
    assert means.to_dict() == {"07": 950, "7": 1100, "1.1": 5, "1.10": 5}
    with pytest.raises(InputError, match="Did you mean 'subject'"):
        analyze(tmp_path / "t.csv", column="subjet=subject")


def test_a_folder_from_psychopy(clean, tmp_path):
    TRIALS.drop(columns=["subject", "choice"]).to_csv(tmp_path / "conditions.csv", index=False)
    for name, own in TRIALS.assign(corr=CORRECT).groupby("subject"):
        table = own.drop(columns=["subject", "choice", "corr"]).assign(
            **{"key_resp.keys": own["choice"].map({"a": "left", "b": "right"}), "key_resp.corr": own["corr"]}
        )
        late = table[:1].assign(**{"key_resp.keys": "None", "key_resp.corr": 0})
        table = pd.concat([pd.DataFrame({"welcome.keys": ["space"]}), table, late]).assign(participant=name)
        table.assign(**{"": ""}).to_csv(tmp_path / f"{name}_dots.csv", index=False, encoding="utf-8-sig")
    result = analyze(tmp_path)
    assert_same(result, clean)
    assert result.dropped.to_numpy().tolist()[-1] == ["no response", 2]
    assert result.dropped["rows"].sum() == 4
    assert "conditions.csv" in result.summary["notes"][0]


def test_a_folder_from_jspsych(clean, tmp_path):
    for name, own in TRIALS.assign(response=KEYS).groupby("subject"):
        trials = own.drop(columns=["subject", "choice"]).assign(trial_type="keyboard").to_dict("records")
        rows = [{"subject": name, "response": {"age": 30}}]
        rows += [row for trial in trials for row in ({"trial_type": "fixation", "response": None}, trial)]
        (tmp_path / f"run-{name}.json").write_text(json.dumps(rows))
    (tmp_path / "s2-partial.json").write_text(json.dumps(rows[:41]))
    with pytest.raises(InputError, match="--responses f=a,j=b"):
        analyze(tmp_path)
    assert_same(analyze(tmp_path, responses={"f": "a", "j": "b"}), clean)


def test_counts_give_what_their_trials_give():
    trials = TRIALS[["subject", "count_a", "count_b", "choice"]]
    keys = ["subject", "count_a", "count_b"]
    scored = trials.assign(correct=CORRECT).groupby(keys)["correct"].agg(correct="sum", total="size").reset_index()
    frequencies = trials.value_counts().sort_index().rename("n").reset_index()
    with pytest.raises(InputError, match="--column trials=n"):
        analyze(frequencies)
    expected = analyze(trials)
    assert_same(analyze(frequencies, column="trials=n"), expected)
    assert_same(analyze(scored), expected)
    assert_same(analyze(scored.assign(correct=(scored["correct"] / scored["total"]).round(2))), expected)


def test_subjects_with_opposite_rules_pool(clean):
    less = TRIALS["subject"] == "s2"
    choice = TRIALS["choice"].where(~less, TRIALS["choice"].map({"a": "b", "b": "a"}))
    result = analyze(TRIALS.assign(choice=choice, rule=np.where(less, "less", "more")))
    assert estimates(result)["weber_linear"] == pytest.approx(estimates(clean)["weber_linear"])
    assert result.verdicts["direction"].tolist() == ["more", "less", "as the rule"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TRIALS.assign(choice=KEYS.map({"f": "a", "j": "l"})), "--responses a=a,l=b or the reverse"),
        (TRIALS.assign(choice=CORRECT), "--column correct=choice"),
        (TRIALS.rename(columns={"choice": "key"}).assign(resp=KEYS), "--column choice=key or --column choice=resp"),
        (TRIALS.assign(choice=KEYS, correct=TRIALS.eval("count_b > count_a")), "--responses f=a,j=b"),
        (TRIALS.drop(columns="count_b"), "--column count_b=NAME"),
        (TRIALS.drop(columns="choice"), "--task plan"),
        (TRIALS.astype({"count_a": object}).replace({"count_a": {7: "seven"}}), r"row \d+: count_a holds 'seven'"),
        (TRIALS.assign(count_a=-TRIALS["count_a"]), "row 2: count_a .* a whole number from 0"),
        (TRIALS.assign(subject=1, species=TRIALS["subject"]), r"--column subject=species\+subject"),
        (TRIALS.assign(subject=TRIALS["subject"].str.replace("s2", "S1")), "Spell them alike"),
        (TRIALS[:0], "no rows"),
    ],
)
def test_nothing_is_guessed(table, message, tmp_path):
    table.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=message):
        analyze(tmp_path / "t.csv", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1.234,5", "950", "2.000"], [1234.5, 950, 2000]),
        (["1,234.5", "12,000", "NA"], [1234.5, 12000, np.nan]),
        (["1,234", "0,5", "−2"], [1.234, 0.5, -2]),
        (["1 200", "1.5e3", "1.125", "(0.5)"], [1200, 1500, 1.125, -0.5]),
        (["950", "1.200"], None),
        (["1,200", "3"], None),
    ],
)
def test_numbers_as_people_write_them(texts, expected):
    if expected is None:
        with pytest.raises(cells.BadCell, match="--decimal"):
            cells.numbers(pd.Series(texts))
    else:
        assert cells.numbers(pd.Series(texts)) == pytest.approx(expected, nan_ok=True)


def test_a_models_trials_are_split_by_their_labels(tmp_path):
    random = np.random.default_rng(0)
    images = pd.DataFrame({"subject": np.repeat([0, 1], 210), "count": np.tile(np.arange(1, 8), 60)})
    images["area"] = images["count"] * random.lognormal(0, 0.6, 420)
    trials = pd.concat(
        images.assign(model=cue, trained_on="dots", choice=np.where(images[cue] > 3.5, "many", "few"))
        for cue in ("count", "area")
    )
    result = analyze(trials, out=tmp_path)
    pooled = result.verdicts.query("subject == 'all'")
    assert dict(zip(pooled["model"], pooled["verdict"], strict=True)) == {"count": "number", "area": "area"}
    assert result.bisection["bisection_point_low"][0] == pytest.approx(3, abs=0.01)
    assert numerosity.load(tmp_path).plot().axes[0].lines


def test_estimates_are_told_from_choices():
    random, counts = np.random.default_rng(0), np.tile(np.arange(5, 45, 5), 40)
    area = counts * random.lognormal(0, 0.5, len(counts))
    table = pd.DataFrame({"numerosity": counts, "area": area, "response": [f'{{"Q0":"{a**0.8:.0f}"}}' for a in area]})
    result = analyze(pd.concat([pd.DataFrame({"response": ["enter"]}), table]))
    assert (result.summary["task"], result.summary["verdict"]) == ("estimation", "area")
    assert estimates(result)["exponent"] == pytest.approx(0.8, abs=0.08)
    assert len(result.plot().axes) == 3


@pytest.fixture(scope="module")
def stimuli(tmp_path_factory):
    return numerosity.generate(SHAPES, out=tmp_path_factory.mktemp("stimuli"))


def test_cues_are_measured_from_the_images_named(stimuli, tmp_path):
    pairs = pd.concat([stimuli.pairs] * 3)
    pairs["choice"] = np.where(pairs["convex_hull_b"] > pairs["convex_hull_a"], "b", "a")
    pairs[["file_a", "file_b", "choice"]].to_csv(tmp_path / "t.csv", index=False)
    measured, stated = analyze(tmp_path / "t.csv", images=stimuli.folder), analyze(pairs)
    assert measured.summary["verdict"] == stated.summary["verdict"] == "convex_hull"
    assert estimates(measured)["congruency_area"] == pytest.approx(estimates(stated)["congruency_area"])
    with pytest.raises(InputError, match="has no image"):
        analyze(pairs.assign(file_a="other.png"), images=stimuli.folder)


def test_two_panels_are_measured(outside_data):
    folder = outside_data / "images" / "two-panel"
    table = pd.read_csv(folder / "truth.csv")
    table["choice"] = np.where(table["n_right"] > table["n_left"], "right", "left")
    result = analyze(table[["file", "choice"]], images=folder, panels=2)
    assert estimates(result)["accuracy"] == 100


def test_a_plan_foretells_what_analyze_finds():
    pairs = simulated(["s"], 60).drop(columns=["subject", "choice"])
    plan = analyze(pairs, subjects=5, trials=60, weber=0.3, lapse=0)
    random, trials = np.random.default_rng(1), pd.concat(pairs.assign(subject=at) for at in range(200))
    drive = np.log(trials["count_b"] / trials["count_a"]) / (np.sqrt(2) * 0.3)
    verdicts = analyze(trials.assign(choice=np.where(random.random(len(trials)) < ndtr(drive), "b", "a"))).verdicts
    power = plan.power.set_index(["level", "user"])
    assert power.loc[("subject", "number"), "named"] == pytest.approx(
        (verdicts["verdict"] == "number").mean(), abs=0.12
    )
    assert power.loc[("group", "number"), "named"] > 0.95
    assert power.drop(index="number", level="user")["called_number"].max() <= 0.05
    assert 60 < plan.plan["trials_needed"].item() < 300
    assert plan.plot().axes[0].lines


def test_pair_reports_show_the_plan(stimuli):
    assert "a number user is told from cue users" in " ".join(stimuli.summary["answer"])
    assert "Planning" in (stimuli.folder / "report.html").read_text()
    assert "a number user is told" in " ".join(numerosity.audit(stimuli.folder).summary["answer"])
    circles = numerosity.generate(SHAPES | {"shape": "circle", "mix_shapes": "items", "unevenness": 0})
    assert "a number user is told" in " ".join(circles.summary["answer"])
    alike = numerosity.generate({"numerosities": [4, 6], "hold": {"item_area": 100}, "pairs": SHAPES["pairs"]})
    assert "No number of trials" in " ".join(alike.summary["answer"])


def test_the_report_keeps_text_as_text_and_a_changed_table_is_a_new_run(tmp_path, browser_page):
    name = "=<img src=x onerror=alert(1)>"
    table = TRIALS.replace({"subject": {"s1": name}})
    result = analyze(table, out=tmp_path, criterion="8/10")
    browser_page.goto((tmp_path / "report.html").as_uri())
    assert name in browser_page.inner_text("body")
    assert browser_page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 5
    assert browser_page.problems == []
    assert pd.read_csv(tmp_path / "verdicts.csv")["subject"][0] == f"'{name}"
    assert analyze(table, out=tmp_path, criterion="8/10").summary == result.summary
    with pytest.raises(InputError, match="holds another run"):
        analyze(table[1:], out=tmp_path, criterion="8/10")


@settings(max_examples=25)
@given(
    st.sampled_from(["count_a,count_b,area_a,area_b,choice", "count,area,x,y,choice", "count,area,x,y,estimate"]),
    st.lists(st.tuples(st.sampled_from("pq"), *[st.integers(0, 3)] * 4, st.integers(0, 1)), min_size=1, max_size=12),
)
def test_any_small_table_gets_an_answer(header, rows):
    words = ("a", "b") if "count_a" in header else ("few", "many") if "choice" in header else (0, 2)
    text = "\n".join([f"subject,{header}", *(",".join(map(str, (*row[:-1], words[row[-1]]))) for row in rows)])
    result = analyze(pd.read_csv(io.StringIO(text)))
    assert result.summary["trials"] == len(rows)
    assert result.summary["verdict"] in ("chance", "not identifiable", "number", "area", "item_area")
