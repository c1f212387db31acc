#!/bin/sh
# packages.sh GROUP...   installs what is missing of these groups in packages.txt, and says so.
set -eu

wanted=$(for group; do sed -n "s/^$group://p" "$(dirname "$0")/packages.txt"; done | xargs -n 1 | sort -u)

if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Going on as if it had its equivalents of:" >&2
    echo "$wanted" | xargs >&2
    exit 0
fi

# A package may also be there under another name that provides it.
present=$(dpkg-query -W -f '${db:Status-Status} ${Package}, ${Provides}\n' |
    sed -n 's/([^)]*)//g; s/^installed //p' | tr -s ', ' '\n')
missing=$(echo "$wanted" | grep -vxF "$present" | xargs)
[ -n "$missing" ] || exit 0

echo "Installing the missing packages: $missing"
sudo=
if [ "$(id -u)" != 0 ]; then
    sudo=sudo
    if ! command -v sudo >/dev/null; then
        echo "That takes root, and there is no sudo. As root, run: apt-get install $missing" >&2
        exit 1
    fi
fi
# One unreachable source fails the update, though the others may hold all that is needed.
$sudo apt-get -qq update || true
# shellcheck disable=SC2086 # one word a package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
    install -y --no-install-recommends $missing
