import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw
from scipy import stats

import numerosity
from numerosity import InputError, audit, generate
from numerosity.analysis.confounds import mix_score

DESIGN = {"numerosities": [3, 5, 8, 12], "per_numerosity": 6, "size": 128, "hold": {"area": 700}}
MARKUP = "=<img src=x onerror=alert(1)>$a$.png"


def save(folder, name, design=DESIGN):
    stimuli = generate(design)
    for index, (image, count) in enumerate(zip(stimuli.render(), stimuli.counts, strict=True)):
        path = folder / name(index, count)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path, "PNG")
    return stimuli


def problems(result, kind):
    return list(result.problems.query("problem == @kind")["file"])


def test_awkward_files(outside_data):
    folder = outside_data / "images" / "awkward"
    result, truth = audit(folder), pd.read_csv(folder / "truth.csv").set_index("file").sort_index()
    cues = result.cues.set_index("file")
    assert list(cues["count"]) == list(truth["n"])
    assert cues["area"].to_numpy() == pytest.approx(truth["area"].to_numpy(), rel=0.02)
    assert cues.loc[["card-frame.png", "fixation-lines.png"], "set_aside"].tolist() == ["frame", "fixation lines"]
    assert result.colours.groupby("file")["count"].sum().to_dict() == {
        "black-and-white-on-grey.jpg": 11,
        "two-colours.jpg": 9,
    }
    assert result.problems.empty


def test_a_public_subitizing_set(outside_data):
    folder = outside_data / "images" / "subitizing"
    cues = audit(folder, counts="names").cues.set_index("file")
    truth = pd.read_csv(folder / "truth.csv").set_index("file")["n"]
    assert cues["count"].to_dict() == cues["label"].to_dict() == truth.to_dict()


def test_a_public_two_panel_set(outside_data):
    folder = outside_data / "images" / "two-panel"
    result, truth = audit(folder, panels=2), pd.read_csv(folder / "truth.csv").set_index("file").sort_index()
    for side, theirs in (("a", "left"), ("b", "right")):
        assert list(result.pairs[f"count_{side}"]) == list(truth[f"n_{theirs}"])
        for cue, name in (("area", "surface"), ("edge_length", "contour")):
            assert result.pairs[f"{cue}_{side}"].to_numpy() == pytest.approx(
                truth[f"{name}_{theirs}"].to_numpy(), rel=0.02
            )
    assert result.summary["labels_from"] == "n_left and n_right in truth.csv"
    assert result.scores["comparison"][0] == "the two panels"


def test_rho_and_scores_match_a_direct_calculation(tmp_path):
    save(tmp_path, lambda index, count: f"{index}.png")
    result = audit(tmp_path)
    cues, trends, scores = result.cues, result.trends.set_index("cue"), result.scores.iloc[0]
    assert trends.loc["convex_hull", "rho"] == pytest.approx(
        stats.spearmanr(cues["count"], cues["convex_hull"]).statistic
    )
    assert np.isnan(trends.loc["area", "rho"])
    concordance = (stats.somersd(cues["count"], cues["convex_hull"]).statistic + 1) / 2
    assert scores["convex_hull"] == pytest.approx(concordance, abs=0.005)
    assert (scores["area"], scores["best_cue"], scores["best_score"], scores["pairs"]) == (0.5, "edge_length", 1, 216)
    assert scores["mix_score"] > 0.95
    assert result.summary["labels_from"] is None
    controls = generate(tomllib.loads(result.summary["control_design"]), per_numerosity=1)
    assert set(controls.controls["cue"]) == {"area", "edge_length", "convex_hull"}


def test_controls_for_stacked_panels_have_the_size_of_one_panel(tmp_path):
    for index, (top, bottom) in enumerate(generate(DESIGN).render(slice(4)).reshape(2, 2, 128, 128)):
        Image.fromarray(np.vstack([top, bottom])).save(tmp_path / f"i{index}.png")
    assert tomllib.loads(audit(tmp_path, panels=2).summary["control_design"])["size"] == [128, 128]


def test_a_mix_of_useless_cues_scores_chance():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.lognormal(size=(300, 12))).add_prefix("cue").assign(count=random.integers(1, 9, 300))
    assert mix_score(table, table.columns[:12], None, 0) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(
    "name",
    [
        lambda index, count: f"trial{index:03}_{count + index % 2}_v2.png",
        lambda index, count: f"train/{count + index % 2}/img{index:03}.PNG",
        lambda index, count: f"{index:03} {count + index % 2} dots.png",
    ],
)
def test_names_of_which_half_are_wrong(tmp_path, name):
    stimuli = save(tmp_path, name)
    expected = sorted(name(index, count) for index, count in enumerate(stimuli.counts) if index % 2)
    assert problems(audit(tmp_path), "wrong label") == expected


def test_tables_as_people_save_them(tmp_path):
    counts = save(tmp_path / "set", lambda index, count: f"sub/i{index:02}.png").counts
    rows = [(f"I{index:02}.PNG", count + (index == 4)) for index, count in enumerate(counts)]
    (tmp_path / "a.csv").write_text(
        "My study\n\nImage ; N dots\r\n" + "".join(f"C:\\x\\{a};{b},0\r\n;\r\n" for a, b in rows), "utf-8-sig"
    )
    pd.DataFrame(rows, columns=["picture", "Anzahl"]).to_excel(tmp_path / "b.xlsx", startrow=2)
    for options in ({"counts": tmp_path / "a.csv"}, {"counts": tmp_path / "b.xlsx", "column": "count=anzahl"}):
        assert problems(audit(tmp_path / "set", **options), "wrong label") == ["sub/i04.png"]
    (tmp_path / "c.csv").write_text("file,count\n")
    with pytest.raises(InputError, match="names none of the images"):
        audit(tmp_path / "set", counts=tmp_path / "c.csv")
    with pytest.raises(InputError, match="--column count=NAME"):
        audit(tmp_path / "set", counts=tmp_path / "b.xlsx")


def test_a_faulty_table_in_the_folder_is_not_passed_over(tmp_path):
    save(tmp_path, lambda index, count: f"i{index}.png")
    (tmp_path / "notes.txt").write_text("made in May")
    (tmp_path / "labels.csv").write_text("file,count\ni0.png,3\ni1.png,five\n")
    with pytest.raises(InputError, match="row 3: the count 'five'"):
        audit(tmp_path)


def test_a_generated_folder_is_audited_on_its_own_pairs(tmp_path):
    pairs = {"ratios": 2, "cues": {"area": "incongruent", "convex_hull": ["congruent", "incongruent"]}}
    made = generate({"numerosities": [4, 6], "per_numerosity": 3, "pairs": pairs}, out=tmp_path)
    result = audit(tmp_path, width="11.2cm")
    assert list(result.cues["file"]) == list(made.stimuli["file"])
    assert result.cues["area"].to_numpy() == pytest.approx(made.stimuli["area"].to_numpy() / 400, rel=0.001)
    assert list(result.scores.loc[0, ["comparison", "pairs", "area", "convex_hull"]]) == [
        "the listed pairs",
        12,
        0,
        0.5,
    ]


@pytest.fixture
def with_bad_files(tmp_path):
    folder = tmp_path / "set"
    save(folder, lambda index, count: f"i{index:02}.png")
    shutil.copy(folder / "i00.png", folder / MARKUP)
    (folder / "cut.png").write_bytes((folder / "i00.png").read_bytes()[:200])
    (folder / "text.jpg").write_text("not an image")
    Image.new("1", (8000, 6000)).save(folder / "huge.png")
    return folder


def test_bad_files_are_named_and_the_rest_measured(with_bad_files, tmp_path):
    result = audit(with_bad_files, out=tmp_path / "out")
    assert problems(result, "left out") == ["cut.png", "huge.png", "text.jpg"]
    assert (result.summary["images"], result.summary["left_out"], problems(result, "duplicate")) == (25, 3, ["i00.png"])
    assert pd.read_csv(result.folder / "cues.csv")["file"][0] == "'" + MARKUP
    pd.testing.assert_frame_equal(numerosity.load(result.folder).cues, result.cues)
    assert set(result.tables) <= set(type(result).__annotations__)
    (with_bad_files / "i01.png").unlink()
    with pytest.raises(InputError, match="another run"):
        audit(with_bad_files, out=tmp_path / "out")


def test_the_report_names_bad_files_and_keeps_their_names_as_text(with_bad_files, tmp_path, browser_page):
    browser_page.goto((audit(with_bad_files, out=tmp_path / "out").folder / "report.html").as_uri())
    assert MARKUP in browser_page.inner_text("body")
    assert "3 of the files could not be measured" in browser_page.inner_text("#answer")
    assert browser_page.problems == []


def test_one_blank_image_and_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="holds no PNG"):
        audit(tmp_path)
    Image.new("L", (50, 50)).save(tmp_path / "blank.png")
    assert audit(tmp_path, out=tmp_path / "out").summary["answer"][0].startswith("All images show the same number")


def save_touching_squares(path):
    """Six squares, of which two overlap."""
    image = Image.new("L", (128, 128))
    for x, y in ((10, 10), (20, 21), (70, 10), (10, 70), (70, 70), (100, 100)):
        ImageDraw.Draw(image).rectangle((x, y, x + 16, y + 16), 255)
    image.save(path)


def test_a_doubtful_image_stays_out_of_the_analysis_unless_its_label_agrees(tmp_path):
    save(tmp_path, lambda index, count: f"i{index:02}.png")
    without = audit(tmp_path)
    save_touching_squares(tmp_path / "z.png")
    for label in ("", 6):
        (tmp_path / "labels.csv").write_text(f"file,count\ni00.png,3\nz.png,{label}\n")
        result = audit(tmp_path)
        assert result.problems[["file", "problem"]].to_numpy().tolist() == [["z.png", "touching"]]
        assert list(result.cues.query("doubtful")["file"]) == ["z.png"]
        for table in ("trends", "scores", "spectra"):
            pd.testing.assert_frame_equal(result.tables[table], without.tables[table])
    (tmp_path / "labels.csv").write_text("file,count\nz.png,5\n")
    result = audit(tmp_path)
    assert (len(result.problems), result.summary["doubtful"]) == (0, 0)
    assert result.scores["pairs"][0] > without.scores["pairs"][0]


def test_no_headline_rests_on_doubtful_images_alone(tmp_path):
    save_touching_squares(tmp_path / "z.png")
    result = audit(tmp_path, out=tmp_path / "out")
    assert result.summary["best_score"] is None
    assert result.summary["answer"][0].startswith("Too few images can be counted with certainty")
    assert list(numerosity.load(result.folder).cues["doubtful"]) == [True]


@pytest.mark.parametrize(
    ("header", "row", "column"),
    [
        ("file,n_blue,n_yellow", "{file},{blue},{yellow}", None),
        ("Image;Yellow dots;Blue dots;N", "{file};{yellow};{blue};{total}", None),
        ("file,color,count", "{file},Blue,{blue}\n{file},yellow,{yellow}", None),
        ("file,gelb,blau", "{file},{yellow},{blue}", ["count_blue=blau", "count_yellow=gelb"]),
    ],
)
def test_a_count_for_each_colour(tmp_path, header, row, column):
    lines = [header]
    for index, (blue, yellow) in enumerate([(2, 4), (5, 1), (0, 3), (3, 4)]):
        image = Image.new("RGB", (200, 100), "grey")
        for place, colour in enumerate(["dodgerblue"] * blue + ["yellow"] * yellow):
            ImageDraw.Draw(image).circle((20 + 25 * place, 20 + (17 * index + 29 * place) % 60), 8, colour)
        image.save(tmp_path / f"i{index}.png")
        if index == 1:
            blue, yellow = yellow, blue
        lines.append(row.format(file=f"i{index}.png", blue=blue, yellow=yellow, total=blue + yellow))
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    result = audit(tmp_path, column=column)
    assert result.summary["labelled"] == 4
    assert sorted(result.problems.to_numpy().tolist()) == [
        ["i1.png", "wrong label", "labelled 1, shows 5 in blue"],
        ["i1.png", "wrong label", "labelled 5, shows 1 in yellow"],
    ]
