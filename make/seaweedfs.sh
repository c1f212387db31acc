#!/bin/bash
# Usage: seaweedfs.sh DIR. Becomes a SeaweedFS on loopback that keeps its data in DIR, and keeps its
# ports when it is started again there. Once its bucket can be used, DIR/url holds the daemon's
# s3-url, and DIR/secret is its s3-secret-file. It needs weed and curl.
set -eu
mkdir -p "$1/data"
cd "$1"
rm -f url

# Eight ports in a row that nothing uses, below the range from which the kernel hands them out.
are_free() {
    for ((port = $1; port < $1 + 8; port++)); do
        ! grep -q "$(printf ':%04X ' "$port")" /proc/net/tcp* || return 1
    done
}
while [ ! -s port ]; do
    first=$((20000 + 8 * (RANDOM % 1500)))
    ! are_free "$first" || echo "$first" >port
done
port=$(cat port)

[ -s secret ] || (umask 077 && echo "stereomrf:$(head -c 30 /dev/urandom | base64)" >secret)
cat >identities.json <<JSON
{"identities": [{"name": "stereomrf", "actions": ["Admin"],
  "credentials": [{"accessKey": "stereomrf", "secretKey": "$(cut -d : -f 2 secret)"}]}]}
JSON

# Once it has volumes, which the first write makes, it holds writes back for some 15 s after its
# start. curl 7.81 signs the host without its port.
announce() {
    local url=http://127.0.0.1:$port/frames
    put() {
        printf 'user = "%s"\n' "$(cat secret)" |
            curl -fsS -K - -m 30 --noproxy '*' -o /dev/null --aws-sigv4 aws:amz:us-east-1:s3 \
                -H 'Host: 127.0.0.1' -H 'Content-Type: text/plain' -X PUT -d "$2" "$1" \
                -H "x-amz-content-sha256: $(printf %s "$2" | sha256sum | cut -c -64)" 2>>curl.log
    }
    until put "$url" '' || true; put "$url/ready" 1 && put "$url/ready" 2; do
        kill -0 $$ 2>/dev/null || return
        sleep 0.2
    done
    echo "$url" >url.new && mv url.new url
}
announce &

exec weed -logtostderr server -dir data -ip 127.0.0.1 -ip.bind 127.0.0.1 -master.telemetry=false \
    -s3 -s3.config identities.json -s3.port.iceberg 0 -s3.iam=false \
    -s3.port "$port" -s3.port.grpc $((port + 1)) -s3.localSocket s3.sock \
    -filer.port $((port + 2)) -filer.port.grpc $((port + 3)) -filer.localSocket filer.sock \
    -master.port $((port + 4)) -master.port.grpc $((port + 5)) \
    -volume.port $((port + 6)) -volume.port.grpc $((port + 7)) \
    -master.volumeSizeLimitMB 1024 -volume.max 100 -volume.minFreeSpace 100MiB \
    -volume.preStopSeconds 0 -master.electionTimeout 1s
