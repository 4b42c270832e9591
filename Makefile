# `make` builds build/bin/iontrace. docs/install.md lists the other goals and the variables.

BUILD ?= build
CFLAGS ?= -g

.DELETE_ON_ERROR:
.SECONDARY:

SETUP_GOALS := $(filter setup setup-lint setup-browser,$(MAKECMDGOALS))
ifneq ($(SETUP_GOALS),)

# Libraries can be found only once they are installed, so a second make takes the other goals.
OTHER_GOALS := $(filter-out $(SETUP_GOALS),$(MAKECMDGOALS))
.PHONY: $(MAKECMDGOALS) install-then-make
$(MAKECMDGOALS): install-then-make
	@:
install-then-make:
	scripts/setup.sh $(patsubst setup-%,--%,$(filter-out setup,$(SETUP_GOALS)))
	$(if $(OTHER_GOALS),@$(MAKE) --no-print-directory $(OTHER_GOALS))

else

include scripts/libraries.mk

LIBRARY_FOLDERS := core nei io atomic plot control mapper analysis reducers pipeline library
files = $(wildcard $(addsuffix /*.$1,$2) $(addsuffix /*/*.$1,$2))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out $(LEFT_OUT),$(call files,c,$1)))
PROGRAM := $(BUILD)/bin/iontrace
LIBRARY := $(BUILD)/lib/libiontrace.a
BASELINE := $(BUILD)/bench/eigen.so
PEAK := $(BUILD)/bench/peak.so
SLOWER := $(BUILD)/bench/slow.so
FAULTS := $(BUILD)/tests/faults.so $(BUILD)/tests/file_system.so
QUADRATURE := $(BUILD)/bench/quadrature
PLUGIN := $(BUILD)/lib/libiontrace-plugin.a
PKG_CONFIG_FILES := $(addprefix $(BUILD)/lib/pkgconfig/,iontrace.pc iontrace-plugin.pc)
SOLVER_BENCH := $(BUILD)/bin/solver-bench
SOLVER_SCREEN := $(BUILD)/bin/solver-screen
REMNANT := $(BUILD)/bin/remnant
TYPE_IA := $(BUILD)/bin/type-ia
HOSTS := $(REMNANT) $(TYPE_IA) $(BUILD)/tests/host $(BUILD)/tests/fortran_host
UNIT_TESTS := $(patsubst tests/%.c,$(BUILD)/tests/%,$(wildcard tests/test_*.c))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
# Results are reproducible only if the compiler fuses no operations on its own.
LANGUAGE := -std=gnu11 -O2 -fopenmp -ffp-contract=off -fno-math-errno -fno-trapping-math
# The same objects make the shared library, whose functions may still be inlined into each other.
LANGUAGE += -fPIC -fno-semantic-interposition

# The solver picks one of these kernels at run time, so only they may use the wider instructions.
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
FLAGS_nei/fast/kernel_avx512.c := -mavx512f -mavx512dq -mavx512vl -mfma
FLAGS_nei/fast/kernel_avx2.c := -mavx2 -mfma
NATIVE := -march=native -mprefer-vector-width=512
endif
# Clang leaves one short loop scalar, and would say so.
FLAGS_nei/fast/table.c := $(if $(findstring clang,$(CC)),-Wno-pass-failed)
# A kernel has one copy of its arithmetic, so there the compiler may fuse what it likes.
$(foreach kernel,$(wildcard nei/fast/kernel_*.c),$(eval FLAGS_$(kernel) += -ffp-contract=fast))

# For the source $<. nei/ sees no MPI, HDF5 or GLib, so that it builds alone.
SOURCE_FLAGS = $(LANGUAGE) $(WARNINGS) -I. -Iinclude $(CPPFLAGS) $(FLAGS_$<) \
    $(call as_system,$(SUNDIALS_CFLAGS) $(if $(filter nei/% core/elements.c,$<),,$(LIBRARY_CFLAGS)))
LINK = $(CC) $(CFLAGS) -fopenmp $(LDFLAGS) $(filter %.o %.a,$^) \
    -Wl,--as-needed $(LIBRARY_LIBS) $(SUNDIALS_LIBS) -ldl -lm

# Recipes show one line each, or their commands with V=1.
step = @mkdir -p $(@D); $(if $(V),set -x;,echo '  $1';)

all: $(PROGRAM) $(PLUGIN) $(PKG_CONFIG_FILES) $(REMNANT) $(TYPE_IA)

include scripts/cuda.mk

# Changes when the compiler or its flags do, which rebuilds everything.
TOOLCHAIN := $(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(LIBRARY_CFLAGS) $(SUNDIALS_CFLAGS) \
    $(NVCC) $(CUDA_ARCHITECTURES)
NEEDS_LIBRARIES := $(filter-out bench-gpu test-gpu,$(or $(MAKECMDGOALS),all))
$(BUILD)/toolchain: FORCE
	$(if $(and $(MISSING),$(NEEDS_LIBRARIES)), \
	    $(error not found: $(MISSING). Run "make setup", or see docs/install.md))
	@mkdir -p $(@D); echo '$(TOOLCHAIN)' | cmp -s - $@ || echo '$(TOOLCHAIN)' > $@

$(BUILD)/obj/%.o: %.c $(BUILD)/toolchain
	$(call step,compile $<) $(CC) $(SOURCE_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(DYGRAPHS):
	$(error not found: $@. Run "make setup", or see docs/install.md)

FLAGS_dashboard/page.c := -DDYGRAPHS='"$(DYGRAPHS)"'
$(BUILD)/obj/dashboard/page.o: $(wildcard dashboard/page/*) $(DYGRAPHS)
$(BUILD)/obj/nei/rates_builtin.o: data/rates.bin
$(BUILD)/obj/atomic/emission_table.o: data/emission.bin
$(BUILD)/obj/reducers/burn/rates.o: data/nuclear.bin

$(LIBRARY): $(call objects,$(LIBRARY_FOLDERS))
$(PLUGIN): $(call objects,core io control mapper flash_plugin)
$(BUILD)/lib/libcommands.a: $(call objects,cli dashboard)
$(BUILD)/lib/%.a:
	$(call step,archive $@) rm -f $@ && $(AR) rcs $@ $^

$(PROGRAM): $(BUILD)/lib/libcommands.a $(LIBRARY) reducers/exports.list
	$(call step,link    $@) $(LINK) -Wl,--dynamic-list=reducers/exports.list -o $@

# A host brings its own MPI.
PLUGIN_LIBS := $(HDF5_LIBS) $(call package,--libs,$(PLUGIN_PACKAGES)) -lm
LINK_HOST = $(CFLAGS) $(LDFLAGS) $^ $(PLUGIN_LIBS) $(MPI_LIBS) -o $@

$(REMNANT): $(call objects,examples/remnant) $(PLUGIN)
$(TYPE_IA): $(call objects,examples/type-ia) $(PLUGIN)
$(BUILD)/tests/host: $(BUILD)/obj/tests/host.o $(PLUGIN)
$(REMNANT) $(TYPE_IA) $(BUILD)/tests/host:
	$(call step,link    $@) $(CC) $(LINK_HOST)

$(BUILD)/tests/fortran_host: flash_plugin/iontrace.F90 tests/fortran_host.F90 $(PLUGIN)
	$(call step,compile $@) $(MPIFC) -std=f2008 -O2 -Wall -Wextra -J$(@D) $(LINK_HOST)

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(LIBRARY)
	$(call step,link    $@) $(LINK) $(call package,--libs,cmocka) -o $@

include scripts/shared.mk
include scripts/install.mk

demo: $(PROGRAM) $(REMNANT)
	@MPIEXEC='$(MPIEXEC)' examples/remnant/demo.sh $(BUILD)/bin $(BUILD)/demo

demo-type-ia: $(PROGRAM) $(TYPE_IA)
	@examples/type-ia/demo.sh $(BUILD)/bin $(BUILD)/$@

demo-flash: $(PROGRAM)
	$(MPIEXEC) -n 2 $(PROGRAM) run examples/sedov/flash --out $(BUILD)/$@/result --force
	$(PROGRAM) map $(BUILD)/$@/result --quantity di/Fe --out $(BUILD)/$@/fe.png --force

# The baseline gets every advantage. Linking with -ffast-math would change Python's own arithmetic.
$(BASELINE) $(PEAK): $(BUILD)/bench/%.so: bench/%.c $(BUILD)/toolchain
	$(call step,compile $<) $(CC) -Iinclude -O3 -ffast-math -fopenmp-simd -fPIC $(NATIVE) \
	    -c $< -o $(@:.so=.o) && $(CC) -shared $(@:.so=.o) -lm -o $@

$(SLOWER) $(FAULTS): $(BUILD)/%.so: %.c $(BUILD)/toolchain
	$(call step,compile $<) $(CC) -O2 -fPIC -shared $< -ldl -o $@

$(QUADRATURE): $(BUILD)/obj/bench/quadrature.o $(LIBRARY)
	$(call step,link    $@) $(LINK) -o $@

# The first release, from the git history, is built with the same compiler for comparison.
$(BUILD)/first-release/build/bin/iontrace:
	mkdir -p $(BUILD)/first-release && git archive dd1bffa | tar -x -C $(BUILD)/first-release
	$(MAKE) --no-print-directory -C $(BUILD)/first-release BUILD=build NVCC= build/bin/iontrace

# It borrows the tests' writer of FLASH files.
bench: $(BUILD)/first-release/build/bin/iontrace $(PROGRAM) $(HOSTS) $(BASELINE) $(PEAK) $(SLOWER) $(QUADRATURE)
	@PYTHONPATH=tests:$$PYTHONPATH $(PYTHON) bench/run.py \
	    --build $(BUILD) --mpiexec '$(MPIEXEC)' $(BENCH_FLAGS)

# It needs only nei/ and the elements, and takes CVODE as its reference if there is SUNDIALS.
FLAGS_bench/solver.c := -DWITH_CVODE=$(if $(SUNDIALS_MAJOR),1,0)
$(SOLVER_BENCH): $(BUILD)/obj/bench/solver.o $(BUILD)/obj/core/elements.o \
    $(filter-out $(if $(SUNDIALS_MAJOR),,%/cvode.o %/sundials.o),$(call objects,nei))
	$(call step,link    $@) $(CC) $(CFLAGS) -fopenmp $(LDFLAGS) $^ \
	    $(if $(SUNDIALS_MAJOR),$(SUNDIALS_LIBS)) -ldl -lm -o $@

$(SOLVER_SCREEN): $(BUILD)/obj/bench/screen.o $(BUILD)/obj/bench/hard_histories.o $(LIBRARY)
	$(call step,link    $@) $(LINK) -o $@

screen: $(SOLVER_SCREEN)
	$(SOLVER_SCREEN) $(SCREEN_FLAGS)

bench-gpu: $(SOLVER_BENCH)
	$(SOLVER_BENCH) $(BENCH_FLAGS)

test-gpu: $(SOLVER_BENCH)
	$(SOLVER_BENCH) --tracers 5000 --snapshots 300 --every-model

# Tests often wait for a program or a timeout, so there are more workers than cores.
TEST_WORKERS ?= $(shell echo $$(($$(nproc) * 3 / 2)))
TESTS ?= tests
TEST_MARKS = not lengthy
test-all: TEST_MARKS =
test-all: test
# The GPU's kernels take longest to compile, so they start first.
test: $(KERNELS) $(PROGRAM) $(HOSTS) $(BASELINE) $(PEAK) $(SLOWER) $(FAULTS) $(QUADRATURE) \
    $(SOLVER_BENCH) $(SOLVER_SCREEN) $(SIMULATED_DRIVER) $(UNIT_TESTS) install-for-tests
	@for test in $(UNIT_TESTS); do $$test || exit; done
	$(foreach name,CC CXX CFLAGS MPI_CFLAGS MPI_LIBS MPIFC MPIEXEC PKG_CONFIG,$(name)='$($(name))') \
	    IONTRACE=$(PROGRAM) $(PYTHON) -m pytest -q -n $(TEST_WORKERS) --dist loadgroup \
	    -m '$(TEST_MARKS)' $(TESTS) $(PYTEST_FLAGS)

soak: $(PROGRAM) $(BUILD)/tests/host $(FAULTS)
	SOAK_ROUNDS=$(or $(ROUNDS),200) IONTRACE=$(PROGRAM) MPIEXEC='$(MPIEXEC)' \
	    $(PYTHON) -m pytest -q tests/test_soak.py $(PYTEST_FLAGS)

SANITIZED := -O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

# The tests that read damaged or odd input, move memory about, or fail half-way. The others check
# numbers, at several times the cost; `make sanitize TESTS=tests` runs them too.
SANITIZED_TESTS := $(patsubst %,tests/test_%.py,absent apertures checkpoints cli columns export flash \
    formats gadget inputs insitu limits mesh observer pipeline results serve store track)

# 99 is no status of the program's own. Older GLib hides leaks unless it is told to use malloc.
# hwloc's plug-ins leak, and are unloaded before a suppression can name them.
# The benchmark preloads a library ahead of the sanitizer.
# LeakSanitizer crashes on the thread-local data of a loaded library, such as the simulated driver.
sanitize:
	ASAN_OPTIONS=exitcode=99:verify_asan_link_order=0:intercept_tls_get_addr=0 G_SLICE=always-malloc \
	UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
	HWLOC_PLUGINS_PATH= LSAN_OPTIONS='suppressions="$(CURDIR)/tests/leaks.supp":print_suppressions=0' \
	$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitize \
	    CFLAGS='$(SANITIZED)' TESTS='$(if $(filter file,$(origin TESTS)),$(SANITIZED_TESTS),$(TESTS))'

# Each parser of tests/fuzz.c runs in a folder of its own, which keeps its corpus and findings.
# Clang takes minutes to optimise the instrumented burning kernel.
FUZZ_SECONDS ?= 20
PARSERS ?= $$(bin/fuzz)
$(BUILD)/bin/fuzz: $(BUILD)/obj/tests/fuzz.o $(BUILD)/lib/libcommands.a $(LIBRARY)
	$(call step,link    $@) $(LINK) -fsanitize=fuzzer -o $@

fuzz:
	$(MAKE) --no-print-directory $(BUILD)/fuzz/bin/fuzz BUILD=$(BUILD)/fuzz CC=clang NVCC= \
	    WARNINGS=-Wno-pass-failed FLAGS_reducers/burn/fast.c=-O0 \
	    CFLAGS='$(SANITIZED) -fsanitize=fuzzer-no-link'
	@cd $(BUILD)/fuzz && for parser in $(PARSERS); do mkdir -p runs/$$parser && (cd runs/$$parser && \
	    PARSER=$$parser G_SLICE=always-malloc ../../bin/fuzz corpus -timeout=20 -len_control=0 \
	    -max_total_time=$(FUZZ_SECONDS) 2> log || { tail -n 60 log; exit 1; }; \
	    echo "$$parser: $$(tail -n 1 log)") || exit; done

# The page's own text, then the tables from the declarations.
settings-page: $(PROGRAM)
	sed '/^<!-- .*make settings-page/q' docs/settings.md > $(BUILD)/settings.md
	$(PROGRAM) run --settings-reference >> $(BUILD)/settings.md
	mv $(BUILD)/settings.md docs/settings.md

info:
	@$(foreach name,$(REPORTED),printf '%-16s %s\n' $(name) '$(strip $($(name)))';)

clean:
	rm -rf $(BUILD)

include scripts/lint.mk
include scripts/yt.mk

.PHONY: all test-all demo demo-flash demo-type-ia bench bench-gpu screen test test-gpu soak sanitize fuzz settings-page info clean FORCE
-include $(shell find $(BUILD)/obj $(BUILD)/lint -name '*.d' 2>/dev/null)

endif
