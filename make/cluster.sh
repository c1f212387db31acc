#!/bin/bash
# Usage: cluster.sh BUILD PORT NATS_PORT s3|folder.
# Runs until it is interrupted or one of its programs ends.
set -eu
build=$1 port=$2 nats_port=$3 storage=$4
folder=$build/cluster
PATH=$PATH:/usr/sbin
mkdir -p "$folder"

pids=()
start() {
    local name=$1
    shift
    "$@" >"$folder/$name.log" 2>&1 &
    pids+=($!)
}

# The last started is stopped first, so that running jobs can still come back.
# shellcheck disable=SC2317
stop() {
    for ((i = ${#pids[@]} - 1; i >= 0; i--)); do
        kill "${pids[i]}" 2>/dev/null || true

        # SeaweedFS would wait half a minute for its own parts to leave one another.
        [ "$i$storage" != 0s3 ] || { sleep 1 && kill -9 "${pids[i]}" 2>/dev/null; } || true
        wait "${pids[i]}" 2>/dev/null || true
    done
}
trap stop EXIT
trap 'exit 0' INT TERM

fail() {
    echo "$1; its log ends:" >&2
    tail -n 3 "$folder/$2.log" >&2
    exit 1
}

await() {
    until grep -qs "$2" "${3:-$folder/$1.log}"; do
        kill -0 "${pids[-1]}" 2>/dev/null || fail "$1 did not start (PORT= and NATS_PORT= choose other ports)" "$1"
        sleep 0.05
    done
}

rm -f "$folder"/*.log
frames=()
if [ "$storage" = s3 ]; then
    echo "Starting SeaweedFS, which takes 20 s." >&2
    rm -f "$folder/s3/url"
    start s3 "$(dirname "$0")/seaweedfs.sh" "$folder/s3"
    await s3 http "$folder/s3/url"
    frames=(--s3-url "$(cat "$folder/s3/url")" --s3-secret-file "$folder/s3/secret")
fi
start nats nats-server -js -sd "$folder/nats" -a 127.0.0.1 -p "$nats_port"
await nats "Server is ready"
nats=nats://$(sed -n 's/.*client connections on //p' "$folder/nats.log")
start gateway "$build/stereomrfd" --role gateway --nats-url "$nats" --listen "127.0.0.1:$port" \
    --gateway-url "http://127.0.0.1:$port" --data-dir "$folder/$storage-data" "${frames[@]}"
await gateway '"event":"listening"'
for name in worker-1 worker-2; do
    start $name "$build/stereomrfd" --role worker --nats-url "$nats" --listen 127.0.0.1:0 \
        --workers 1 --data-dir "$folder/workers" "${frames[@]}"
    await $name '"event":"listening"'
done

url=$(sed -n 's/.*"event":"listening","message":"\([^"]*\)".*/\1/p' "$folder/gateway.log")
echo "The gateway is at $url, with two workers on $nats."
[ "$storage" != s3 ] || echo "The frames are in ${frames[1]}."
echo "Logs and data are in $folder. Ctrl-C stops it."
wait -n || true
echo "One of the cluster's programs has ended: see the logs in $folder." >&2
exit 1
