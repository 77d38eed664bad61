export SWIFT_BACKTRACE := enable=no

VENV := .build/venv
PYTHON_SCRIPTS := $(shell grep -l '^\#!/usr/bin/env python3' scripts/* 2>/dev/null)

.PHONY: build demo test lint format fuzz bench clean

build:
	@scripts/install-packages build
	swift build -c release --static-swift-stdlib

demo: build
	@scripts/demo

test: build $(VENV)
	@scripts/install-packages test
	swift test
	$(VENV)/bin/pytest -n 2

lint: $(VENV)
	swift format lint --strict --recursive --parallel Package.swift Sources Tests
	$(VENV)/bin/ruff check . $(PYTHON_SCRIPTS)
	$(VENV)/bin/ruff format --check . $(PYTHON_SCRIPTS)
	$(VENV)/bin/mypy $(PYTHON_SCRIPTS)

format: $(VENV)
	swift format --in-place --recursive --parallel Package.swift Sources Tests
	$(VENV)/bin/ruff format . $(PYTHON_SCRIPTS)

bench: build $(VENV)
	@scripts/install-packages bench
	$(VENV)/bin/python scripts/bench

fuzz: $(VENV)
	@scripts/install-packages build
	scripts/fuzz

clean:
	rm -rf .build

$(VENV): scripts/requirements.txt
	@scripts/install-packages python
	python3 -m venv $@
	$@/bin/pip install --quiet -r $<
	@touch $@
