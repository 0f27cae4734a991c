# The front door; Meson does the building. See docs/developers/development.md.

BUILD ?= build
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
MESON_ARGS ?=
PYTEST = scripts/pytest.sh $(BUILD)

.PHONY: all configure deps run test-programs test test-real test-gpu bench lint install clean
.NOTPARALLEL:

all: configure
	@meson compile -C $(BUILD) >&2

configure:
	@scripts/configure.sh $(BUILD) $(MESON_ARGS) >&2

deps:
	@scripts/deps.sh >&2

run: deps all
	@$(BUILD)/cudaup $(or $(ARGS),doctor)

test-programs: deps all
	@meson compile -C $(BUILD) test-programs >&2

test: test-programs
	@PARALLEL=yes $(PYTEST) tests/unit tests/cli $(ARGS)

test-real: test-programs
	@$(PYTEST) tests/real $(ARGS)

test-gpu: deps all
	@$(PYTEST) tests/gpu $(ARGS)

# PROGRAM names a file to measure, such as the release's, and then nothing is built.
bench: $(if $(PROGRAM),,all)
	@status=0; for script in bench/bench_*.py; do echo "== $$script"; \
	    python3 $$script "$(or $(PROGRAM),$(BUILD)/cudaup)" || status=1; done; exit $$status

lint: configure
	@scripts/lint.sh $(BUILD)

install: TO = $(DESTDIR)$(PREFIX)
install: COMPLETIONS = $(BUILD)/cudaup --lang en completions
install: deps all
	mkdir -p "$(TO)/bin" "$(TO)/share/man/man1" "$(TO)/share/bash-completion/completions" \
	    "$(TO)/share/zsh/site-functions" "$(TO)/share/fish/vendor_completions.d"
	install -m 755 $(BUILD)/cudaup "$(TO)/bin/"
	$(COMPLETIONS) man >"$(TO)/share/man/man1/cudaup.1"
	$(COMPLETIONS) bash >"$(TO)/share/bash-completion/completions/cudaup"
	$(COMPLETIONS) zsh >"$(TO)/share/zsh/site-functions/_cudaup"
	$(COMPLETIONS) fish >"$(TO)/share/fish/vendor_completions.d/cudaup.fish"

clean:
	rm -rf $(BUILD)

-include $(wildcard make/*.mk)
