import pytest


def assert_one_message(done, words):
    assert done.returncode == 2
    (line,) = done.stderr.strip().splitlines()
    assert words in line


def test_help_imports_nothing_heavy(command):
    done = command("--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "probe" in done.stdout
    assert "typer" in imported
    assert not imported & {"torch", "numba", "numpy", "pandas", "matplotlib"}


def test_probe_prints_where_the_report_is(command, tiny_model, tmp_path):
    done = command("probe", tiny_model, "--scale", "smoke", "--tasks", "tuning", "--layers", "3,7")
    report = tmp_path.resolve() / "runs" / "probe-tiny.py-make" / "report.html"
    assert done.stdout.splitlines()[-1] == f"Report: {report}"
    assert report.is_file()
    assert "left" in done.stderr


def test_layers_marks_the_defaults(command, tiny_model):
    rows = [line.split() for line in command("layers", tiny_model).stdout.splitlines()]
    assert [row[0] for row in rows if row[-1] == "*"] == ["1", "3", "7"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["replicate", "zhou2012"], "'zhou2021'"),
        (["probe", "--scale", "huge"], "smoke, cpu, paper"),
        (["probe", "--seed", "-1"], "seed"),
    ],
)
def test_bad_input_is_one_message(command, arguments, words):
    assert_one_message(command(*arguments), words)


def test_a_missing_argument_is_named(command):
    done = command("generate")
    assert done.returncode == 2 and "Missing argument" in done.stderr


def test_a_missing_extra_is_one_message(command):
    without_torch = (
        "import importlib.util as u; f = u.find_spec; u.find_spec = lambda n: None if n == 'torch' else f(n)"
    )
    assert_one_message(command("probe", before=without_torch), ".[models]")


@pytest.mark.parametrize("model", ["timm:resnet18.a1_in1k", "hf:facebook/dinov2-small", "torchvision:alexnet"])
def test_no_network_is_one_message(command, tmp_path, model):
    offline = "import socket\ndef down(*_, **__): raise socket.gaierror('no network')\nsocket.getaddrinfo = down"
    offline += "\nimport time\ntime.sleep = lambda _: None"
    caches = dict.fromkeys(("HF_HOME", "HF_HUB_CACHE", "TORCH_HOME"), str(tmp_path / "empty"))
    assert_one_message(command("probe", model, before=offline, **caches), "network connection")


def test_a_printed_preset_makes_the_same_stimuli(command, tmp_path):
    # As an editor on Windows saves it.
    (tmp_path / "mine.toml").write_text(command("presets", "zhou2022").stdout, encoding="utf-8-sig", newline="\r\n")
    for design, out in (("mine.toml", "a"), ("zhou2022", "b")):
        assert command("generate", design, "--seed", 2, "--per-numerosity", 2, "--out", out).returncode == 0
    assert (tmp_path / "a" / "geometry.csv").read_text() == (tmp_path / "b" / "geometry.csv").read_text()
    assert_one_message(command("generate", "zhou2022", "--out", "a"), "holds another run")
    assert_one_message(command("generate", "zhuo2022"), "Did you mean 'zhou2022'")


def test_fail_above_sets_the_exit_status(command):
    assert command("generate", "zhou2022", "--per-numerosity", 3, "--out", "set").returncode == 0
    failed = command("audit", "set", "--fail-above", 60)
    assert (failed.returncode, failed.stderr.strip()) == (1, "Failed --fail-above 60: area scores 100.0%.")
    assert command("audit", "set", "--fail-above", 100).returncode == 0
