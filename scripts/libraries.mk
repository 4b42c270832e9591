# Finds the compiler and the libraries. Each variable set with ?= can be given to make instead.

# The environment that `make setup` makes without root comes before all else.
ifneq ($(wildcard .env/complete),)
ENV := $(CURDIR)/.env
CC := $(ENV)/bin/gcc
CXX := $(ENV)/bin/g++
AR := $(ENV)/bin/gcc-ar
MPICC ?= $(ENV)/bin/mpicc
MPIFC ?= MPICH_FC=$(ENV)/bin/gfortran $(ENV)/bin/mpifort
H5PCC ?= $(ENV)/bin/h5pcc
# The wrapper around this one would search $PREFIX, or whichever environment is active.
PKG_CONFIG ?= $(ENV)/bin/pkg-config.bin
PYTHON ?= $(ENV)/bin/python
SUNDIALS_ROOT ?= $(ENV)
DYGRAPHS ?= $(ENV)/share/node_modules/dygraphs/dist/dygraph.min.js
endif

PKG_CONFIG ?= pkg-config
package = $(shell $(PKG_CONFIG) $1 $2 2>/dev/null)
program = $(shell command -v $1 2>/dev/null)
from_module = $(filter-out /usr/bin/% /bin/%,$(call program,$1))
link_flags = $(filter -L% -l% -Wl$(comma)% %.a,$1)
comma := ,

# Warnings in other people's headers are not ours to fix.
as_system = $(patsubst -I%,-isystem %,$(filter-out -I/usr/include,$1))

# Debian's python3-* packages belong to this interpreter, whichever comes first on the path.
SYSTEM_PYTHON := $(if $(wildcard /usr/lib/python3/dist-packages/h5py),/usr/bin/python3,python3)
PYTHON ?= $(SYSTEM_PYTHON)

# Debian's plain mpicc turns into OpenMPI's when libsundials-dev is installed.
MPICC ?= $(if $(call from_module,mpicc),mpicc,$(if $(call program,mpicc.mpich),mpicc.mpich,mpicc))
MPIEXEC ?= $(patsubst ./%,%,$(dir $(MPICC)))$(subst mpicc,mpiexec,$(or \
    $(filter mpicc%,$(notdir $(MPICC))),mpicc))
MPIFC ?= $(subst mpicc,mpifort,$(MPICC))
MPI_COMMAND := $(shell $(MPICC) -show 2>/dev/null)
MPI_CFLAGS ?= $(filter -I%,$(MPI_COMMAND))
MPI_LIBS ?= $(filter-out -I%,$(wordlist 2,$(words $(MPI_COMMAND)),$(MPI_COMMAND)))
# The compiler behind the wrapper. Cray's wrappers have no -show, and need no flags.
ifeq ($(origin CC),default)
CC := $(or $(firstword $(MPI_COMMAND)),$(call program,$(MPICC)),cc)
endif

# Debian has an HDF5 for each MPI, named by the suffix of its wrapper.
DEBIAN_MPI := $(patsubst .%,%,$(suffix $(notdir $(MPICC))))
H5PCC ?= $(call from_module,h5pcc)
HDF5_PACKAGE := hdf5$(addprefix -,$(DEBIAN_MPI))
h5pcc = $(if $(H5PCC),$(shell $(H5PCC) -shlib -show $1 2>/dev/null))
HDF5_CFLAGS ?= $(or $(filter -I%,$(call h5pcc,-c x.c)),$(call package,--cflags,$(HDF5_PACKAGE)))
HDF5_LIBS ?= $(or $(call link_flags,$(call h5pcc)),$(call package,--libs,$(HDF5_PACKAGE)))

# SUNDIALS has no pkg-config file, and from version 7 on a core library of its own.
SUNDIALS_CFLAGS ?= $(SUNDIALS_ROOT:%=-I%/include)
SUNDIALS_FOLDERS := $(wildcard $(SUNDIALS_ROOT:%=%/lib64) $(SUNDIALS_ROOT:%=%/lib))
SUNDIALS_MAJOR := $(shell echo SUNDIALS_VERSION_MAJOR | $(CC) $(CPPFLAGS) $(SUNDIALS_CFLAGS) -E -P \
    -include sundials/sundials_config.h - 2>/dev/null | grep -x '[0-9][0-9]*')
SUNDIALS_LIBS ?= $(foreach folder,$(SUNDIALS_FOLDERS),-L$(folder) -Wl,-rpath,$(folder)) \
    -lsundials_cvode $(if $(filter-out 6,$(SUNDIALS_MAJOR)),-lsundials_core)

# The dashboard's charts. The file is built into the program.
DYGRAPHS ?= /usr/share/javascript/dygraphs/dygraph.min.js

PLUGIN_PACKAGES := glib-2.0 libdeflate libzmq
PACKAGES := $(PLUGIN_PACKAGES) jansson cfitsio plplot cairo libpng libmicrohttpd
LIBRARY_CFLAGS := $(MPI_CFLAGS) $(HDF5_CFLAGS) $(call package,--cflags,$(PACKAGES))
LIBRARY_LIBS := $(HDF5_LIBS) $(MPI_LIBS) $(call package,--libs,$(PACKAGES))

MISSING = $(strip $(if $(call program,$(MPICC)),,$(MPICC)) $(if $(HDF5_LIBS),,HDF5) \
    $(if $(SUNDIALS_MAJOR),,SUNDIALS) \
    $(foreach name,$(PACKAGES),$(shell $(PKG_CONFIG) --cflags $(name) >/dev/null || echo $(name))))
REPORTED := CC CFLAGS MPICC MPIEXEC MPI_CFLAGS MPI_LIBS HDF5_CFLAGS HDF5_LIBS SUNDIALS_MAJOR \
    SUNDIALS_CFLAGS SUNDIALS_LIBS PKG_CONFIG PYTHON DYGRAPHS MISSING
