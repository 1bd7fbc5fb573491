PYTHON ?= python3
BIN = .venv/bin

.PHONY: install demo test lint lowest

install: .venv/.installed

.venv/.installed: pyproject.toml Makefile
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[models,dev]"
	@# A peer that only tests import. Its own requirements would replace torch.
	$(BIN)/python -m pip install --quiet --no-deps bindsnet==0.3.4
	touch $@

demo: install
	$(BIN)/numerosity probe timm:resnet18.a1_in1k

test: install
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports

lowest:
	.ci/lowest --models
