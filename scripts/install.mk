# `make install`, `make dist` and `make bundle`.

PREFIX ?= /usr/local
# Empty to leave the Python package out.
PYTHON_FOLDER ?= $(shell $(PYTHON) scripts/python_folder.py '$(PREFIX)')
VERSION := $(shell grep ITR_VERSION include/iontrace/version.h | cut -sd\" -f2)
MANUAL := $(BUILD)/share/iontrace.1
FORTRAN_LIBRARY := $(BUILD)/lib/libiontrace-fortran.a
BUNDLE := iontrace-$(VERSION)-$(shell uname -m)

# What each pkg-config file describes, and its flags.
ABOUT_iontrace := Solves non-equilibrium ionization along the histories of tracers
LIBS_iontrace = -Wl,-rpath,$${libdir} -fopenmp $(SUNDIALS_LIBS) -ldl -lm
STATIC_LIBS_iontrace = $(LIBRARY_LIBS)
ABOUT_iontrace-plugin := Hands the tracers of a hydro code to iontrace
LIBS_iontrace-plugin = $(PLUGIN_LIBS)
ABOUT_iontrace-fortran := The Fortran module of the plugin
LIBS_iontrace-fortran = -liontrace-plugin $(PLUGIN_LIBS)
CFLAGS_iontrace-fortran = -I$${libdir}/iontrace

# $(call pkg_config_file,name,folder of headers,folder of libraries) prints one.
pkg_config_file = printf '%s\n' 'includedir=$2' 'libdir=$3' '' 'Name: $1' \
    'Description: $(ABOUT_$1)' 'Version: $(VERSION)' \
    'Cflags: $(or $(CFLAGS_$1),-I$${includedir})' 'Libs: -L$${libdir} -l$1 $(strip $(LIBS_$1))' \
    'Libs.private: $(strip $(STATIC_LIBS_$1))'

$(BUILD)/lib/pkgconfig/%.pc: $(BUILD)/toolchain include/iontrace/version.h $(wildcard scripts/*.mk)
	$(call step,write   $@) $(call pkg_config_file,$*,$(CURDIR)/include,$(abspath $(BUILD))/lib) > $@

$(FORTRAN_LIBRARY): $(BUILD)/obj/flash_plugin/iontrace.o
$(BUILD)/obj/flash_plugin/iontrace.o: flash_plugin/iontrace.F90 $(BUILD)/toolchain
	$(call step,compile $<) cd $(@D) && $(MPIFC) -O2 -fPIC $(FFLAGS) -c '$(abspath $<)'

$(MANUAL): $(PROGRAM) scripts/manual.sh
	$(call step,write   $@) scripts/manual.sh $(PROGRAM) > $@

INSTALLED_LIBRARIES := iontrace iontrace-plugin $(if $(MPIFC),iontrace-fortran)
INSTALLED := $(PROGRAM) $(MANUAL) $(INSTALLED_LIBRARIES:%=$(BUILD)/lib/lib%.a) python
into = '$(DESTDIR)$(PREFIX)/$1'
put = install -D -m 644 -t $(call into,$1) $2
put_package = install -D -m 644 -t $1 $(PACKAGE_FILES) && \
    ln -sfr $(call into,lib/$(SONAME)) $1/libiontrace.so
make_bundle = PKG_CONFIG='$(PKG_CONFIG)' PATH='$(ENV:%=%/bin:)'"$$PATH" \
    scripts/bundle.sh $(PROGRAM) '$(or $(ENV:%=%/bin/mpiexec),$(MPIEXEC))' $1

# A program that needed .env/ would die with the sources, so it takes its libraries along.
install: $(INSTALLED)
	$(if $(filter /%,$(PREFIX)),,$(error PREFIX must begin with "/", which "$(PREFIX)" does not))
	install -d $(call into,bin) $(call into,lib/pkgconfig)
ifeq ($(ENV),)
	install $(PROGRAM) $(call into,bin)
else
	$(call make_bundle,$(call into,lib/iontrace/bundle))
	ln -sf ../lib/iontrace/bundle/bin/iontrace $(call into,bin)
endif
	$(call put,include/iontrace,include/iontrace/*.h flash_plugin/iontrace.F90)
	$(call put,lib,$(filter %.a,$^))
	install $(SHARED_LIBRARY) $(call into,lib)
	ln -sf $(SONAME) $(call into,lib/libiontrace.so)
	$(if $(PYTHON_FOLDER),$(call put_package,'$(DESTDIR)$(PYTHON_FOLDER)/iontrace'))
	$(if $(MPIFC),$(call put,lib/iontrace,$(BUILD)/obj/flash_plugin/iontrace.mod))
	@umask 022; $(foreach name,$(INSTALLED_LIBRARIES), \
	    $(call pkg_config_file,$(name),$(PREFIX)/include,$(PREFIX)/lib) \
	    > $(call into,lib/pkgconfig/$(name).pc) &&) :
	$(call put,share/man/man1,$(MANUAL))
	$(call put,share/iontrace/Iontrace,flash_plugin/Iontrace/Config)
	$(call put,share/iontrace/Iontrace/IontraceMain,flash_plugin/Iontrace/IontraceMain/*)
	sed -i '/^IONTRACE_BUILD ?=/c IONTRACE_BUILD ?= $(PREFIX)' \
	    $(call into,share/iontrace/Iontrace/IontraceMain/Makefile)
	$(call put,share/iontrace/configs,configs/*)
	$(call put,share/iontrace/examples,examples/reducer/*.c examples/solver/*.c examples/library/*.c)
	$(call put,share/doc/iontrace,README.md CHANGELOG.md LICENSE)
	$(call put,share/doc/iontrace/docs,docs/*.md)
	$(call put,share/doc/iontrace/docs/images,docs/images/*)

# For tests/test_install.py.
install-for-tests: $(INSTALLED)
	@rm -rf $(BUILD)/tests/installed
	@$(MAKE) -s install PREFIX='$(abspath $(BUILD))/tests/installed' DESTDIR=

dist:
	mkdir -p $(BUILD)
	git archive --prefix=iontrace-$(VERSION)/ -o $(BUILD)/iontrace-$(VERSION).tar.gz HEAD

bundle: $(PROGRAM) $(REMNANT) $(SOLVER_BENCH)
	$(call make_bundle,$(BUILD)/$(BUNDLE)) $(REMNANT) $(SOLVER_BENCH)
	tar -C $(BUILD) --owner=0 --group=0 -czf $(BUILD)/$(BUNDLE).tar.gz $(BUNDLE)

.PHONY: install install-for-tests dist bundle
