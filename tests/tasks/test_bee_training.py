import json

import pandas as pd
import pytest
from PIL import Image, ImageDraw

import numerosity
from numerosity import InputError, generate

DOTS = {"numerosities": [2, 4, 8], "per_numerosity": 3, "size": 96, "radius": 5}
OPPOSED = {
    "numerosities": 4,
    "per_numerosity": 6,
    "size": 96,
    "radius": 5,
    "pairs": {"ratios": [1, 1.5], "cues": {"area": "incongruent"}, "cue_ratio": 2},
}


def train(on, test=(), out=None, **options):
    return numerosity.train("bee", on=on, test=list(test), scale="smoke", out=out, progress=False, **options)


@pytest.fixture(scope="module")
def dots(tmp_path_factory):
    return generate(DOTS, out=tmp_path_factory.mktemp("sets") / "dots").folder


@pytest.mark.parametrize("rule", ["more", "less"])
def test_a_bee_passes_confounded_pairs_and_fails_those_that_oppose_its_cue(rule):
    result = train([DOTS], [OPPOSED], cue="area", rule=rule)
    assert list(result.tests["outcome"]) == ["passes", "below chance", "has a preference"]
    assert list(result.tests["ideal"][:2]) == [1, 0]
    assert "area" not in result.summary["bee_passes_with"] and result.summary["verdict"] != "number"
    assert result.trials["correct"].isna().equals(result.trials["count_a"] == result.trials["count_b"])


def test_a_folder_a_design_file_and_a_dict_give_one_result(dots, tmp_path):
    saved = train([dots], out=tmp_path / "run")
    assert saved.summary["answer"][1].startswith("Yes") and "area" in saved.summary["bee_passes_with"]
    assert json.loads((tmp_path / "run" / "summary.json").read_text())["verdict"] == "not identifiable"
    assert {"subject", "choice", "count_a", "count_b", "area_a"} <= set(pd.read_csv(tmp_path / "run" / "trials.csv"))
    assert train([dots], out=tmp_path / "run").plot().axes
    for source in (dots / "design.toml", DOTS):
        assert list(train([source]).trials["area_a"]) == pytest.approx(list(saved.trials["area_a"]), rel=0.01)
    with pytest.raises(InputError, match="another run"):
        train([dots], out=tmp_path / "run", rule="less")


def test_tables_choose_the_images_and_their_counts_decide_the_reward(dots):
    files = generate(DOTS).stimuli["file"]  # 2, 4 and 8 items in turn
    (dots / "mine.csv").write_text(
        f"My pairs\n\nLeft;Right;N left;N right\n{files[0]};{files[1]};9;4\n{files[3]};{files[4]};9;4\n"
    )
    (dots / "few.tsv").write_text(f"file\tcount\n{files[1]}\t4\n{files[2]}\t8\n")
    result = train([dots / "mine.csv"], [dots / "few.tsv"], cue="area", column="count_a=N left,count_b=N right")
    assert list(result.sources["images"]) == [4, 2] and list(result.sources["pairs"]) == [2, 1]
    assert "stated count" in result.sources["problems"][0]
    assert list(result.tests["ideal"]) == [1, 0]  # less area was rewarded
    (dots / "mine.csv").write_text(f"file_a,file_b,count_a,count_b\n{files[0]},{files[1]},two,4\n")
    with pytest.raises(InputError, match="row 2: the count 'two'"):
        train([dots / "mine.csv"])


def test_without_sources_the_bee_gets_the_papers_cards():
    assert list(train([]).sources["source"]) == ["maboudi2021", "maboudi2021-equal", "maboudi2021-opposite"]


def test_the_same_images_at_twice_the_size_look_the_same_to_the_bee():
    twice = DOTS | {"size": 192, "radius": 10, "gap": 6, "margin": 6}
    trials = train([DOTS], [twice]).trials.query("count_a == 8").groupby("test").mean(numeric_only=True)
    for cue in ("area", "edge_length", "spatial_frequency", "spectral_amplitude"):
        assert trials[f"{cue}_a"].max() / trials[f"{cue}_a"].min() < 1.15


@pytest.mark.parametrize(
    ("on", "message"),
    [
        (["maboudi"], "Did you mean 'maboudi2021'"),
        ([DOTS | {"numerosities": 3}], "no two images with different counts"),
        ([DOTS | {"pairs": {"ratios": 1}}], "nothing to reward"),
    ],
)
def test_what_cannot_be_learnt_from_is_refused(on, message):
    with pytest.raises(InputError, match=message):
        train(on)


def draw_cards(folder, cards):
    """`cards` gives each file's discs, as (x, y, colour)."""
    for name, discs in cards.items():
        image = Image.new("RGB", (640, 640), "white")
        for x, y, colour in discs:
            ImageDraw.Draw(image).ellipse([4 * (x - 10), 4 * (y - 10), 4 * (x + 10), 4 * (y + 10)], fill=colour)
        image.resize((160, 160), Image.Resampling.BOX).save(folder / name)


def row(count, y=40, colour="black"):
    return [(20 + 30 * place, y, colour) for place in range(count)]


@pytest.fixture
def doubtful_folder(tmp_path):
    draw_cards(tmp_path, {"few.png": row(2), "more.png": row(4), "most.png": row(5), "odd.png": row(3)})
    with Image.open(tmp_path / "odd.png") as image:
        ImageDraw.Draw(image).line([20, 120, 120, 130], fill="black", width=2)
        image.save(tmp_path / "odd.png")
    return tmp_path


def test_a_doubtful_count_that_is_not_stated_stops_the_run_with_its_reason(doubtful_folder, tmp_path_factory):
    problems = numerosity.audit(doubtful_folder, progress=False).problems
    (reason,) = problems.query("file == 'odd.png'")["detail"]
    out = tmp_path_factory.mktemp("runs") / "run"
    for on, test in (([doubtful_folder], []), ([DOTS], [doubtful_folder])):
        with pytest.raises(InputError, match=rf"odd\.png is in doubt: {reason}"):
            train(on, test, out=out)
    assert not out.exists()


@pytest.mark.parametrize(
    ("name", "table", "counts"),
    [
        ("counts.csv", "file,count\nodd.png,3\n", {2, 3, 4, 5}),
        ("pairs.csv", "file_a,file_b,count_a,count_b\nfew.png,odd.png,,7\n", {2, 7}),
        ("pairs.csv", "file_a,file_b\nfew.png,more.png\n", {2, 4}),
    ],
)
def test_a_doubtful_image_does_no_harm_if_its_count_is_stated_or_it_is_unused(doubtful_folder, name, table, counts):
    (doubtful_folder / name).write_text(table)
    trials = train([doubtful_folder]).trials
    assert {*trials["count_a"], *trials["count_b"]} == counts


def test_the_stated_count_of_each_colour_decides_the_reward(tmp_path):
    draw_cards(tmp_path, {name: row(2, 40, "blue") + row(4, 100, "red") for name in ("one.png", "two.png")})
    assert train([tmp_path], cue="area").trials.query("count_a == 4").eval("area_a > area_b").all()
    (tmp_path / "counts.csv").write_text("file,count_red,count_blue\none.png,4,9\ntwo.png,4,9\n")
    result = train([tmp_path], cue="area")
    assert {*result.trials["count_a"]} == {4, 9}
    assert result.trials.query("count_a == 9").eval("area_a < area_b").all()
    assert "In 2 images the stated count" in result.sources["problems"][0]


@pytest.mark.parametrize(
    ("table", "options", "remedy"),
    [
        ("file,wert\nfew.png,2\n", {}, "--set column=count=NAME"),
        ("x,y,z\nfew.png,more.png,most.png\n", {}, "--set column=file_a=NAME,file_b=NAME"),
        ("x,y\nfew.png,more.png\n", {"counts": r"absent(\d)"}, "--set counts='absent"),
        ("x,y\nfew.png,more.png\n", {"band": "9-3"}, "The setting band"),
    ],
)
def test_messages_name_the_bees_settings_and_not_the_audits_options(doubtful_folder, table, options, remedy):
    (doubtful_folder / "mine.csv").write_text(table)
    with pytest.raises(InputError, match=remedy):
        train([doubtful_folder / "mine.csv"], **options)
