#!/usr/bin/env bash
# Install what the build and the tests need and is missing. --lint adds the linters, and --browser
# what tests the dashboard's page.
# FROM=apt or FROM=conda overrides the choice of source.
set -euo pipefail
cd "$(dirname "$0")/.."

apt_packages=(
    gcc libc6-dev make pkg-config mpich libmpich-dev libhdf5-mpich-dev libsundials-dev
    libglib2.0-dev libjansson-dev libcfitsio-dev libplplot-dev plplot-driver-cairo libcairo2-dev
    fonts-dejavu-core libcmocka-dev python3-pytest python3-h5py python3-numpy python3-scipy
    python3-pil python3-astropy libdeflate-dev libzmq3-dev libmicrohttpd-dev gfortran g++
    patchelf fontconfig libpng-dev libjs-dygraphs python3-pytest-xdist
)
apt_linters=(clang-format clang-tidy libomp-dev flake8 mypy shellcheck node-typescript)
apt_browser=(chromium chromium-driver python3-selenium iproute2)

# zlib, expat and xorg-xorgproto are there for the pkg-config files of the others, and nodejs to
# fetch dygraphs, which conda-forge lacks.
conda_packages=(
    gcc pkg-config mpich 'hdf5=*=mpi_mpich_*' sundials glib jansson cfitsio plplot cairo zlib expat
    libmicrohttpd zeromq cmocka pytest h5py numpy scipy pillow astropy-base libdeflate gfortran
    xorg-xorgproto gxx patchelf libpng nodejs pytest-xdist
)

fail() {
    echo "setup: $*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

missing_from_apt() {
    for package in "${apt_packages[@]}"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            echo "$package"
    done
}

# sudo -v asks for the password if there is a terminal, and fails for those who may not use it.
can_be_root() {
    ((EUID == 0)) || { has sudo && { sudo -n true 2>/dev/null || sudo -v; }; }
}

apt_get() {
    local become_root=()
    ((EUID == 0)) || become_root=(sudo)
    "${become_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q "$@"
}

install_from_apt() {
    mapfile -t missing < <(missing_from_apt)
    if ((${#missing[@]} > 0)); then
        apt_get update
        apt_get install -y --no-install-recommends "${missing[@]}"
    fi
}

# .env/complete lists the packages, and tells the Makefile to use them.
install_from_conda() {
    [[ $(cat .env/complete 2>/dev/null) != "${conda_packages[*]}" ]] || return 0
    local tool action=create
    tool=$(command -v "${MAMBA_EXE:-micromamba}" mamba "${CONDA_EXE:-conda}" | head -n 1) || true
    [[ $tool ]] || fail "without root and apt, this needs micromamba, mamba or conda." \
        "Try \"module load conda\", or install micromamba, a single file, as its manual says:" \
        "https://mamba.readthedocs.io"
    [[ ! -d .env/conda-meta ]] || action=install
    "$tool" "$action" --yes --prefix "$PWD/.env" --override-channels --channel conda-forge \
        "${conda_packages[@]}"
    # UCX, under MPICH, would pause every start for 0.4 s to hook into memory allocation.
    local ucx=.env/etc/ucx/ucx.conf no_hooks=UCX_MEM_EVENTS=n
    [[ ! -f $ucx ]] || grep -qx $no_hooks $ucx || sed -i "1i $no_hooks" $ucx
    PATH=$PWD/.env/bin:$PATH npm install --prefix .env/share --no-save --ignore-scripts dygraphs@2.2.1
    echo "${conda_packages[*]}" >.env/complete
}

choose_source() {
    if [[ ! -e .env/complete ]] && has apt-get && { [[ ! $(missing_from_apt) ]] || can_be_root; }; then
        echo apt
    else
        echo conda
    fi
}

for extra in "$@"; do
    case $extra in
    --lint) apt_packages+=("${apt_linters[@]}") ;;
    --browser) apt_packages+=("${apt_browser[@]}") ;;
    *) fail "the options are --lint and --browser, not \"$extra\"" ;;
    esac
    has apt-get || fail "what $extra adds is installed by apt only"
    FROM=apt
done

source=${FROM:-$(choose_source)}
case $source in
apt) install_from_apt ;;
conda) install_from_conda ;;
*) fail "FROM is apt or conda, not \"$source\"" ;;
esac
echo "setup: everything is installed, from $source"
