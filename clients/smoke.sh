#!/bin/sh
# smoke.sh [URL]   checks a running daemon with curl, and stores nothing on it.
# Where the daemon needs a token, set STEREOMRF_TOKEN.
set -eu
url=${1:-http://127.0.0.1:8080}
case $url in
-*) sed -n '2,3s/^# //p' "$0" && exit 2 ;;
esac
url=${url%/}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
failures=0

# A file keeps the token out of the process list.
echo "${STEREOMRF_TOKEN:+Authorization: Bearer $STEREOMRF_TOKEN}" >"$work/headers"

# view SHIFT   a 128x64 PGM of a speckled wall, seen SHIFT pixels further right.
view() {
    printf 'P5 128 64 255\n'
    awk -v shift="$1" 'BEGIN {
        for (y = 0; y < 64; y++)
            for (x = 0; x < 144; x++) {
                state = (75 * state + 74) % 65537
                if (x >= shift && x < shift + 128) printf "%c", 33 + state % 94
            }
    }'
}

report() {
    if [ "$1" = ok ]; then
        echo "ok    $2"
    else
        echo "FAIL  $2"
        failures=$((failures + 1))
    fi
}

# expect STATUS TEXT PATH [curl's arguments]   leaves the reply in $work/reply.
expect() {
    status=$1 text=$2 path=$3
    shift 3
    got=$(curl -sS -m 60 -H "@$work/headers" -o "$work/reply" -w '%{http_code}' "$@" "$url$path") || {
        report failed "no answer from $url"
        exit 1
    }
    if [ "$got" = "$status" ] && grep -qaF "$text" "$work/reply"; then
        report ok "$status $path"
    else
        report failed "$path gave $got, where $status with '$text' was expected"
        head -c 400 "$work/reply" | tr -cd '[:print:]'
        echo
        [ "$got" != 401 ] || { echo "Set STEREOMRF_TOKEN to a token of this daemon." && exit 1; }
    fi
}

post() {
    expect "$@" -F "left=@$work/left.pgm" -F "right=@$work/right.pgm"
}

view 0 >"$work/left.pgm"
view 8 >"$work/right.pgm"
camera='fx=128&cx=64&cy=32&baseline_m=0.5'

expect 200 '' /healthz
expect 200 '' /readyz
expect 200 '"/v1/infer"' /openapi.json
expect 200 '"name"' /v1/models
post 200 '"beliefs"' "/v1/infer?$camera"
post 200 PNG "/v1/infer/labels.png?$camera"
post 422 '"detail"' /v1/infer/depth.png
post 200 Pf /v1/infer/disparity.pfm

median=$(tail -c $((128 * 64 * 4)) "$work/reply" | od -An -v -tf4 -w4 | LC_ALL=C sort -g | sed -n 4096p)
verdict=$(echo "$median" | LC_ALL=C awk '{ print ($1 > 7.5 && $1 < 8.5) ? "ok" : "failed" }')
report "$verdict" "a wall at a disparity of 8 is found at $(echo "$median" | tr -d ' ')"

[ "$failures" = 0 ]
