# The shared library, and the Python package that calls it.

# The number rises whenever a program built with the old headers would misunderstand the library.
SONAME := libiontrace.so.0
SHARED_LIBRARY := $(BUILD)/lib/$(SONAME)
PACKAGE := $(BUILD)/python/iontrace
PACKAGE_FILES := $(patsubst %,$(BUILD)/%,$(wildcard python/iontrace/*.py) python/iontrace/py.typed) \
    $(PACKAGE)/reducer-calls.so

all bench test: python
python: $(PACKAGE_FILES) $(PACKAGE)/libiontrace.so $(BUILD)/lib/libiontrace.so

# It exports the functions that the public headers declare, and nothing else.
$(BUILD)/exports.map: $(filter-out %/plugin.h,$(wildcard include/iontrace/*.h))
	$(call step,write   $@) { echo '{ global:'; \
	    sed -n '/^static\|^typedef/d; s/^[a-z_].*\b\(itr_[a-z0-9_]*\)(.*/\1;/p' $^; \
	    echo 'local: *; };'; } > $@

# A hydro code may link the plugin too, which has its own copy of some of these functions.
LINK_SHARED = $(LINK) -shared -Wl,-Bsymbolic -o $@

$(SHARED_LIBRARY): $(call objects,$(LIBRARY_FOLDERS)) $(BUILD)/exports.map
	$(call step,link    $@) $(LINK_SHARED) -Wl,-soname,$(SONAME),--version-script=$(BUILD)/exports.map

$(BUILD)/lib/libiontrace.so $(PACKAGE)/libiontrace.so: | $(SHARED_LIBRARY)
	$(call step,link    $@) ln -sfr $(SHARED_LIBRARY) $@

# What users' reducers may call, without the libraries that the rest needs.
REDUCER_CALLS := $(shell grep -o 'itr_[a-z_]*' reducers/exports.list)
$(PACKAGE)/reducer-calls.so: $(LIBRARY) reducers/exports.list
	$(call step,link    $@) $(LINK_SHARED) $(REDUCER_CALLS:%=-u %)

$(BUILD)/python/%: python/%
	$(call step,copy    $<) cp $< $@

.PHONY: python
