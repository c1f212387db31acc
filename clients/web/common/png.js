// Reads the result's grey PNG maps. A canvas would cut 16-bit values to 8, and may alter colours.

const SIGNATURE_BYTES = 8;

/**
 * @param {number} left
 * @param {number} up
 * @param {number} corner
 */
function paeth(left, up, corner) {
  const toLeft = Math.abs(up - corner);
  const toUp = Math.abs(left - corner);
  const toCorner = Math.abs(left + up - 2 * corner);
  if (toLeft <= toUp && toLeft <= toCorner) return left;
  return toUp <= toCorner ? up : corner;
}

/**
 * @param {number} filter
 * @param {Uint8Array} row
 * @param {Uint8Array} above
 * @param {number} step bytes a pixel
 */
function unfilter(filter, row, above, step) {
  if (filter === 0) return;
  for (let i = 0; i < row.length; i++) {
    const left = i < step ? 0 : row[i - step];
    if (filter === 1) row[i] += left;
    else if (filter === 2) row[i] += above[i];
    else if (filter === 3) row[i] += (left + above[i]) >> 1;
    else row[i] += paeth(left, above[i], i < step ? 0 : above[i - step]);
  }
}

/** @param {Uint8Array<ArrayBuffer>} file */
async function inflate(file) {
  const view = new DataView(file.buffer);
  const pieces = [];
  for (let at = SIGNATURE_BYTES; at < file.length; at += view.getUint32(at) + 12) {
    if (String.fromCharCode(...file.subarray(at + 4, at + 8)) === "IDAT") {
      pieces.push(file.subarray(at + 8, at + 8 + view.getUint32(at)));
    }
  }
  const stream = new Blob(pieces).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * The samples of an 8-bit or 16-bit grey PNG, row by row.
 * @param {string} base64
 */
export async function decodeMap(base64) {
  const text = atob(base64);
  const file = new Uint8Array(text.length);
  for (let i = 0; i < file.length; i++) file[i] = text.charCodeAt(i);
  const header = new DataView(file.buffer, SIGNATURE_BYTES + 8);
  const [width, height, step] = [header.getUint32(0), header.getUint32(4), header.getUint8(8) / 8];

  const rows = await inflate(file);
  const values = new Uint16Array(width * height);
  let above = new Uint8Array(width * step);
  for (let y = 0; y < height; y++) {
    const start = y * (width * step + 1);
    const row = rows.subarray(start + 1, start + 1 + width * step);
    unfilter(rows[start], row, above, step);
    for (let x = 0; x < width; x++) {
      values[y * width + x] = step === 1 ? row[x] : (row[2 * x] << 8) | row[2 * x + 1];
    }
    above = row;
  }
  return values;
}
