# `make test-yt` installs yt from conda-forge, and runs the tests that need it.

CONDA ?= $(firstword $(call program,micromamba) $(call program,mamba) $(CONDA_EXE) conda)
YT_PYTHON ?= $(abspath $(BUILD))/yt/bin/python

$(abspath $(BUILD))/yt/bin/python:
	$(CONDA) create --yes --prefix $(abspath $(BUILD))/yt --override-channels --channel conda-forge \
	    yt h5py

test-yt: $(PROGRAM) $(YT_PYTHON)
	IONTRACE=$(PROGRAM) YT_PYTHON=$(YT_PYTHON) $(PYTHON) -m pytest -q $(PYTEST_FLAGS) \
	    tests/test_export.py tests/test_manual.py::test_scripts_for_yt

.PHONY: test-yt
