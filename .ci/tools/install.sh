#!/bin/sh
# install.sh DIR   puts the outside tools of the tests and the linters in DIR. It needs micromamba
# and npm, and does again only the parts whose lists have changed.
set -eu
lists=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
exec 9>lock
flock 9

conda_tools() {
    rm -rf conda
    micromamba create -q -y -p "$PWD/conda" -f "$lists/environment.yml"
}

node_tools() {
    mkdir -p node
    cp "$lists/package.json" node/
    npm install --prefix node --silent --no-audit --no-fund --no-package-lock --ignore-scripts
}

# These are unpacked, since installing them would start servers that listen on every address.
debian_tools() {
    rm -rf debian
    mkdir debian
    (cd debian && grep -v '^#' "$lists/debian.txt" | xargs apt-get -qq download)
    for package in debian/*.deb; do
        dpkg-deb -x "$package" debian
        rm "$package"
    done
}

s3_tools() {
    rm -rf s3
    micromamba create -q -y -p "$PWD/s3" -f "$lists/s3.yml"
}

# python_tools NAME   makes the environment NAME from the pinned packages of NAME.txt.
python_tools() {
    [ -x uv/bin/uv ] || micromamba create -q -y -p "$PWD/uv" -c conda-forge uv=0.12
    uv/bin/uv venv -q --clear --python conda/bin/python "$1"
    uv/bin/uv pip install -q --no-cache --no-deps --python "$1/bin/python" -r "$lists/$1.txt"
}

outdated() {
    cmp -s "$lists/$1" "installed-$1" && return 1
    echo "Installing the tools of $lists/$1 in $PWD"
}

if outdated environment.yml; then conda_tools; fi
if outdated s3.yml; then s3_tools; fi
if outdated package.json; then node_tools; fi
if outdated debian.txt; then debian_tools; fi
if outdated label-studio.txt; then python_tools label-studio; fi
if outdated cvat.txt; then python_tools cvat; fi
if outdated bags.txt; then python_tools bags; fi
for list in environment.yml s3.yml package.json debian.txt label-studio.txt cvat.txt bags.txt; do
    cp "$lists/$list" "installed-$list"
done
