# rattler-build build --recipe packaging/conda --output-dir build/conda
package:
  name: iontrace
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  script:
    - npm install --prefix fetched --no-save --ignore-scripts dygraphs@2.2.1
    - make -j"$CPU_COUNT" install PREFIX="$PREFIX" SUNDIALS_ROOT="$PREFIX" NVCC=
      MPIFC="MPICH_FC=$FC mpifort" PYTHON="$PYTHON"
      DYGRAPHS=fetched/node_modules/dygraphs/dist/dygraph.min.js

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('fortran') }}
    - make
    - nodejs
    - pkg-config
  host:
    - mpich
    - hdf5 * mpi_mpich_*
    - sundials
    - glib
    - jansson
    - cfitsio
    - plplot
    - cairo
    - libpng
    - libmicrohttpd
    - zeromq
    - libdeflate
    - libgomp
    - python
    # For the pkg-config files of the others.
    - zlib
    - expat
    - xorg-xorgproto
  run:
    - python
    - numpy >=1.22
  ignore_run_exports:
    from_package: [zlib, expat]

tests:
  - files:
      source:
        - examples/sedov/flash/
    script:
      - mpiexec -n 2 iontrace run examples/sedov/flash --out result
      - iontrace map result --quantity di/Fe --out fe.png
      - python -c "import iontrace; iontrace.run('examples/sedov/flash').map().write('same.png')"
      - cmp fe.png same.png

about:
  summary: Non-equilibrium ionization along the tracer particles of a hydro simulation
  license: BSD-3-Clause
  license_file: LICENSE
