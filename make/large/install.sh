#!/bin/sh
# install.sh DIR PRECISION   puts ONNX Runtime and the backbone of street-large in DIR, and does
# again only what has changed. PRECISION is int8 or float32. It needs curl and python3-venv.
set -eu

# From the makers' own Python package. This release has no telemetry on Linux; later ones do.
RUNTIME_VERSION=1.24.4
RUNTIME_X86_64_SHA256=0d640eb9f3782689b55cfa715094474cd5662f2f137be6a6f847a594b6e9705c
RUNTIME_AARCH64_SHA256=1a5c5a544b22f90859c88617ecb30e161ee3349fcc73878854f43d77f00558b5

WEIGHTS_URL=${HF_ENDPOINT:-https://huggingface.co}/facebook/dinov2-small/resolve/main/model.safetensors
WEIGHTS_SHA256=ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1

here=$(cd "$(dirname "$0")" && pwd)
precision=$2
mkdir -p "$1"
cd "$1"
exec 9>.lock
flock 9

recipe=$({ echo "$precision" && cat "$here/install.sh" "$here/dinov2.py"; } | sha256sum)
if [ -f libonnxruntime.so ] && [ -f dinov2-small.onnx ] && [ "$(cat .recipe 2>/dev/null)" = "$recipe" ]; then
    echo "street-large is ready: $PWD is up to date."
    exit 0
fi

# Files are made beside their places and then renamed, since a daemon may be running.
work=$(mktemp -d "$PWD/.work-XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
"${PYTHON:-python3}" -m venv "$work/venv"

echo "Getting ONNX Runtime $RUNTIME_VERSION"
echo "onnxruntime==$RUNTIME_VERSION --hash=sha256:$RUNTIME_X86_64_SHA256" \
    "--hash=sha256:$RUNTIME_AARCH64_SHA256" >"$work/runtime.txt"
"$work/venv/bin/pip" install -q --no-deps --no-compile --only-binary :all: --python-version 3.12 \
    --platform "manylinux_2_28_$(uname -m)" --target "$work/runtime" -r "$work/runtime.txt"

echo "Getting $WEIGHTS_URL"
curl -fsSL --retry 3 -o "$work/weights" "$WEIGHTS_URL"
if [ "$(sha256sum <"$work/weights")" != "$WEIGHTS_SHA256  -" ]; then
    echo "The download is not the file that street-large was trained with: its SHA-256 is not" \
        "$WEIGHTS_SHA256. Nothing was installed." >&2
    exit 1
fi

echo "Writing the backbone"
"$work/venv/bin/pip" install -q --no-compile --only-binary :all: onnx==1.19.1 safetensors==0.6.2
"$work/venv/bin/python" "$here/dinov2.py" "$work/weights" "$work/backbone" --precision "$precision"

mv "$work/runtime/onnxruntime/LICENSE" onnxruntime-LICENSE
mv "$work/runtime/onnxruntime/capi/libonnxruntime.so.$RUNTIME_VERSION" libonnxruntime.so
mv "$work/backbone" dinov2-small.onnx
echo "$recipe" >.recipe
echo "street-large is ready: its backbone is in $PWD."
