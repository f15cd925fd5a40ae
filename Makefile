# `make run` and `make test` each work from a bare checkout, with Python 3.11 or later.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INPUTS := pyproject.toml constraints.txt hatch_build.py $(wildcard config/locale/*/*/*.po)
export PATH := $(PATH):/usr/sbin:$(CURDIR)/.venv/programs/bin

# uv is much quicker, but only pip knows of a mirror that is set up in pip.conf.
install = "$(BIN)/uv" pip install -q --python "$(BIN)/python" --reinstall-package parloir \
	-c constraints.txt -e "$(1)" || "$(BIN)/pip" install -q -c constraints.txt -e "$(1)"

.PHONY: run test test-programs test-setup lint bench drill fuzz browsers live constraints

run: .venv/installed
	@exec "$(BIN)/parloir" up --demo $(ARGS)

# The tests start Python dozens of times, and uv installs no bytecode: let Python keep its own.
test: export PYTHONDONTWRITEBYTECODE :=
test: .venv/installed-dev
	@$(MAKE) --no-print-directory -j 3 lint test-setup test-programs
	"$(BIN)/pytest" -q -n 3 $(ARGS)

# While mypy keeps one core busy, do once what every worker would: compile, and migrate a database.
test-setup: .venv/installed-dev
	@"$(BIN)/pytest" -qq -k test_embedded_database

test-programs: .venv/installed-dev
	@"$(BIN)/python" .ci/programs.py

lint: .venv/installed-dev
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	PARLOIR_HOME=.venv/home "$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-logo

bench: .venv/installed-dev
	@"$(BIN)/python" .ci/programs.py redis-server
	"$(BIN)/python" -m benchmarks $(ARGS)

drill: .venv/installed-dev
	@"$(BIN)/python" .ci/programs.py redis-server
	"$(BIN)/python" -m benchmarks.drill $(ARGS)

# atheris is no dev dependency, since it has wheels for few platforms.
fuzz: .venv/installed-dev
	"$(BIN)/pip" install -q --disable-pip-version-check atheris
	for target in streams marks splitter; do "$(BIN)/python" -m tests.fuzz $$target $(ARGS) || exit; done
	"$(BIN)/python" -m tests.fuzz.api

browsers: .venv/installed-dev .venv/selenium
	@"$(BIN)/python" .ci/programs.py chromium chromedriver firefox-esr geckodriver pulseaudio \
		WebKitWebDriver Xvfb ffmpeg
	PYTHONPATH=.venv/selenium SE_OFFLINE=true SE_AVOID_STATS=true \
		"$(BIN)/pytest" -q -s tests/browser/journey.py $(ARGS)

live: .venv/installed-dev
	@"$(BIN)/python" .ci/programs.py chromium
	"$(BIN)/pytest" -q tests/live/everything.py
	"$(BIN)/python" -m tests.live

constraints: .venv/bin/uv
	"$(BIN)/uv" pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate -o constraints.txt $(ARGS)

.venv/bin/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Parloir needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	"$(BIN)/pip" install -q --disable-pip-version-check uv

# Apart, since it brings trio, which httpx would then import in every process of the tests.
.venv/selenium: | .venv/bin/uv
	"$(BIN)/pip" install -q --disable-pip-version-check -c constraints.txt --target $@ "selenium~=4.51"

.venv/installed: $(INPUTS) | .venv/bin/uv
	@echo "Installing Parloir into .venv…"
	@$(call install,.)
	@touch $@

.venv/installed-dev: $(INPUTS) | .venv/bin/uv
	@echo "Installing Parloir and its development tools into .venv…"
	@$(call install,.[dev])
	@touch $@ .venv/installed
