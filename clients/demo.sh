#!/bin/sh
# demo.sh BUILD OUT   starts a daemon, posts a pair with curl, writes pictures to OUT and stops.
# The pair is $LEFT and $RIGHT, with $CALIB and any $OPTIONS, or else a rendered street.
set -eu
build=$1 out=$2
LEFT=${LEFT:-} RIGHT=${RIGHT:-} CALIB=${CALIB:-} OPTIONS=${OPTIONS:-}

fail() {
    echo "demo: $*" >&2
    exit 1
}

mkdir -p "$out"
if [ -z "$LEFT$RIGHT$CALIB" ]; then
    echo "Rendering a street. For a pair of your own: make demo LEFT=l.png RIGHT=r.png CALIB=calib.txt"
    "$build/stereomrf" render "$out/street" --seed 2 2>/dev/null || fail "cannot render to $out"
    LEFT=$out/street/image_2/000002_10.png
    RIGHT=$out/street/image_3/000002_10.png
    CALIB=$out/street/calib_cam_to_cam/000002.txt
fi
if [ -z "$LEFT" ] || [ -z "$RIGHT" ]; then fail "give both LEFT= and RIGHT="; fi
for file in "$LEFT" "$RIGHT" ${CALIB:+"$CALIB"}; do
    if [ ! -f "$file" ] || [ ! -r "$file" ]; then fail "cannot read $file"; fi
done

work=$(mktemp -d)
: >"$work/log"
"$build/stereomrfd" --listen 127.0.0.1:0 --data-dir "$work/data" >>"$work/log" 2>&1 &
daemon=$!
trap 'kill "$daemon" 2>/dev/null && wait "$daemon"; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
url=
while [ -z "$url" ]; do
    kill -0 "$daemon" 2>/dev/null || fail "the daemon did not start: $(cat "$work/log")"
    sleep 0.05
    url=$(sed -n '/"event":"listening"/s/.*"message":"\([^"]*\)".*/\1/p' "$work/log")
done
echo "The daemon is listening on $url"

# Copies, because curl reads quotes, commas and semicolons in a path as its own syntax.
cp "$LEFT" "$work/left"
cp "$RIGHT" "$work/right"
set -- -F "left=@$work/left" -F "right=@$work/right"
artifacts="overlay.png disparity-color.png boundaries.png labels.png disparity.pfm result.json"
if [ -n "$CALIB" ]; then
    cp "$CALIB" "$work/calib"
    set -- "$@" -F "calib=@$work/calib"
fi

for artifact in $artifacts; do
    status=$(curl -sS --noproxy '*' "$@" -o "$work/reply" -w '%{http_code}' "$url/v1/infer/$artifact?$OPTIONS")
    [ "$status" = 200 ] || fail "the daemon answered $status: $(cat "$work/reply")"
    mv "$work/reply" "$out/$artifact"
    echo "  wrote $out/$artifact"
done
echo "Open $out/overlay.png first. For the web page, run $build/stereomrfd and open http://127.0.0.1:8080"
