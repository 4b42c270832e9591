# `make lint` and `make format`, on every source or on FILES="a.c b.py".

SOURCE_FOLDERS := include $(LIBRARY_FOLDERS) cli python dashboard flash_plugin bench data examples packaging scripts tests
FILES ?= $(foreach suffix,c h cu cpp js py sh,$(call files,$(suffix),$(SOURCE_FOLDERS))) .ci/run
C_FILES := $(filter %.c %.h %.cu %.cpp,$(FILES))
PYTHON_FILES := $(filter %.py,$(FILES))
TYPED_FILES := $(filter-out tests/%,$(PYTHON_FILES))
SHELL_FILES := $(filter %.sh .ci/run,$(FILES))
SCRIPT_FILES := $(filter %.js,$(FILES))

# Debian's ESLint is too old for the page. TypeScript's checker serves, without its view of types: for
# syntax, names that are unknown, unused or declared twice, and imports.
CHECK_SCRIPTS := tsc --allowJs --checkJs --noEmit --noUnusedLocals --noUnusedParameters \
    --skipLibCheck --target es2022
SCRIPT_FAULTS := 'TS(1...|6...|230[0457]|2448|2451|2552|2588|2724):'

# The analyser follows this many nodes of a function's paths. Clang's own limit, 225000, takes twice as long.
ANALYSER_NODES ?= 30000
TIDY_FLAGS := -fno-caret-diagnostics -Wreserved-identifier \
    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_NODES)

# A file counts as clean until it or one of its headers changes. The warnings that need the optimiser
# come from the build itself, which CI runs with -Werror.
$(BUILD)/lint/%.clean: %.c .clang-tidy $(BUILD)/toolchain
	$(call step,lint    $<) $(CC) $(SOURCE_FLAGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $@.d $< && \
	    clang-tidy --quiet $< -- $(SOURCE_FLAGS) $(TIDY_FLAGS) && touch $@

lint: $(patsubst %.c,$(BUILD)/lint/%.clean,$(filter-out $(LEFT_OUT),$(filter %.c,$(FILES))))
	@$(SYSTEM_PYTHON) scripts/layers.py
	@$(if $(C_FILES),clang-format --dry-run --Werror $(C_FILES))
	@$(if $(PYTHON_FILES),$(SYSTEM_PYTHON) -m flake8 $(PYTHON_FILES))
	@$(if $(TYPED_FILES),$(SYSTEM_PYTHON) -m mypy $(TYPED_FILES))
	@$(if $(SCRIPT_FILES),tsc --version >/dev/null && \
	    ! $(CHECK_SCRIPTS) $(wildcard dashboard/page/*.js) | grep -E $(SCRIPT_FAULTS))
	@$(if $(SHELL_FILES),shellcheck $(SHELL_FILES))

format:
	@$(if $(C_FILES),clang-format -i $(C_FILES))

.PHONY: lint format
