# shellcheck shell=bash
# What the other scripts share. Sourcing it moves to the top of the checkout.
#   TESSERA_PACKAGES  apt, conda, or none to use what is there. Default: apt if that can do the job, else conda
#   TESSERA_BUILD     the build folder. Default: build
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build=${TESSERA_BUILD:-build}
conda_prefix=$PWD/.deps/conda
python=$PWD/.deps/python/bin/python
cores=$(nproc)

fail() {
    echo "error: $*" >&2
    exit 1
}

# listed COLUMN PURPOSES: the names in a column of packages.txt, for purposes such as "build|lint".
listed() {
    awk -v column="$1" -v purposes="^($2)$" '$1 ~ purposes && $column != "-" { print $column }' scripts/packages.txt
}

missing_debian_packages() {
    local package
    for package in $(listed 2 "$1"); do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed* ]] || echo "$package"
    done
}

may_use_apt() {
    ((EUID == 0)) || sudo -n true 2> /dev/null || { [[ -t 0 ]] && id -nG | grep -qwE 'sudo|admin' && sudo -v; }
}

install_with_apt() {
    local missing as_root=()
    mapfile -t missing < <(missing_debian_packages "$1")
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing with apt: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" ||
        fail "apt could not install these packages. With TESSERA_PACKAGES=conda they come from conda-forge instead"
}

# Random123 is only headers, so Debian's package serves beside conda's libraries. Unpacking it needs no root.
unpack_random123() (
    mkdir -p .deps/apt/lists/partial
    cd .deps/apt
    private=(-qq -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD")
    apt-get "${private[@]}" update
    apt-get "${private[@]}" download librandom123-dev
    dpkg-deb --extract librandom123-dev_*.deb .
    cp -r usr/include/Random123 "$conda_prefix/include"
    rm -r "$PWD"
)

install_with_conda() {
    local record=$conda_prefix/installed.txt wanted installer action=create
    mapfile -t wanted < <(listed 3 "$1")
    if [[ ! -f $record ]] || listed 3 "$1" | grep -qvxFf "$record"; then
        installer=$(command -v micromamba || command -v mamba || command -v conda) ||
            fail "packages are missing, and neither apt nor conda can be used. Put micromamba, mamba or conda on PATH" \
                "(none of them needs root), or ask an administrator for: $(missing_debian_packages "$1" | xargs)"
        [[ -d $conda_prefix/conda-meta ]] && action=install
        echo "Installing from conda-forge into .deps/conda"
        "$installer" "$action" --yes --prefix "$conda_prefix" --override-channels -c conda-forge "${wanted[@]}"
        listed 3 "$1" >> "$record"
    fi
    if [[ ! -d $conda_prefix/include/Random123 ]] && command -v apt-get > /dev/null; then
        unpack_random123
    fi
    export PATH=$conda_prefix/bin:$PATH CMAKE_PREFIX_PATH=$conda_prefix CC=$conda_prefix/bin/gcc
}

# A checkout that has once used conda keeps to it, because its build folder refers to those libraries.
choose_installer() {
    if [[ ! -d $conda_prefix ]] && command -v apt-get > /dev/null &&
        { [[ -z $(missing_debian_packages "$1") ]] || may_use_apt; }; then
        echo apt
    else
        echo conda
    fi
}

# install_packages PURPOSES
install_packages() {
    installer_kind=${TESSERA_PACKAGES:-$(choose_installer "$1")}
    case $installer_kind in
    apt) install_with_apt "$1" ;;
    conda) install_with_conda "$1" ;;
    none) ;;
    *) fail "TESSERA_PACKAGES is '$installer_kind', but must be apt, conda or none" ;;
    esac
    [[ -x $python ]] || python3 -m venv --system-site-packages .deps/python
    export PATH=${python%/*}:$PATH:/usr/local/cuda/bin
}

install_python_packages() {
    [[ $installer_kind == none ]] ||
        "$python" -m pip install --quiet --disable-pip-version-check -r scripts/requirements.txt
}

# configure FOLDER [CMake options]
configure() {
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B "$1" -DPython3_EXECUTABLE="$python" "${@:2}"
}
