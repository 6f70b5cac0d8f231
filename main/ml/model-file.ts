import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { replaceFile } from '../platform/replace-file.ts';
import { formatError } from '../shared/errors.ts';
import { upgradeFormat1 } from './format-1.ts';

// File layout: MAGIC, a version byte, a SHA-256 checksum, and a Brotli-compressed body. The body holds the length of a
// JSON text, that text, and the bytes of the typed arrays that it references.
const MAGIC = Buffer.from('Nightjar model\n');
const NAME_MARKER = Buffer.from('\0Nightjar model name\n');
const VERSION = 2;
const CHECKSUM_OFFSET = MAGIC.length + 1;
const BODY_OFFSET = CHECKSUM_OFFSET + 32;
const LENGTH_BYTES = 4;
const MAX_BODY_BYTES = 2 ** 31 - 1;

const ARRAY_TYPES = {
  Float64Array,
  Float32Array,
  Int32Array,
  Uint32Array,
  Int16Array,
  Uint16Array,
  Int8Array,
  Uint8Array,
};

// Keys of the stubs that replace what JSON cannot hold: a typed array, and NaN or an infinity.
const ARRAY_KEY = '$array';
const NUMBER_KEY = '$number';

type ArrayStub = [type: keyof typeof ARRAY_TYPES, offset: number, byteLength: number];

/** From format 2 on, the checksum also covers the version byte. */
function computeChecksum(body: Buffer, version = VERSION): Buffer {
  return createHash('sha256')
    .update(version === 1 ? '' : Buffer.of(version))
    .update(body)
    .digest();
}

function serializeBody(model: unknown): Buffer {
  const arrays: Uint8Array[] = [];
  let end = 0;
  const json = JSON.stringify(model, (_, value: unknown) => {
    if (typeof value === 'number' && !Number.isFinite(value)) return { [NUMBER_KEY]: String(value) };
    if (!ArrayBuffer.isView(value)) return value;
    arrays.push(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    end += value.byteLength;
    return { [ARRAY_KEY]: [value.constructor.name, end - value.byteLength, value.byteLength] };
  });
  const text = Buffer.from(json);
  if (LENGTH_BYTES + text.length + end > MAX_BODY_BYTES)
    throw new Error('The model is over the 2 GB that a file may hold');
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(text.length);
  return Buffer.concat([length, text, ...arrays]);
}

function deserializeBody(content: Buffer, version: number): unknown {
  const textEnd = LENGTH_BYTES + content.readUInt32LE();
  const arrays = content.subarray(textEnd);
  let consumedBytes = 0;
  return JSON.parse(content.toString('utf8', LENGTH_BYTES, textEnd), (_, value: Record<string, unknown> | null) => {
    if (value === null || typeof value !== 'object') return value;
    if (NUMBER_KEY in value) return Number(value[NUMBER_KEY]);
    if (!(ARRAY_KEY in value)) return value;
    const stub = version === 1 ? [ARRAY_KEY, 'at', 'bytes'].map((key) => value[key]) : value[ARRAY_KEY];
    const [type, offset, byteLength] = stub as ArrayStub;
    const bytes = arrays.subarray(offset, offset + byteLength);
    consumedBytes += bytes.length;
    if (!Object.hasOwn(ARRAY_TYPES, type) || bytes.length !== byteLength || consumedBytes > arrays.length) {
      throw new Error(`the ${type} of ${byteLength} bytes at offset ${offset} is invalid or exceeds the file`);
    }
    return new ARRAY_TYPES[type](new Uint8Array(bytes).buffer);
  });
}

/**
 * Writes JSON values and typed arrays as one file, atomically. `model` is the stored form, as a schema encodes it. A
 * `brotliQuality` of 11 suits a model that is written once and shipped.
 */
export async function saveModelFile(path: string, model: unknown, brotliQuality = 0): Promise<void> {
  const params = { [zlib.constants.BROTLI_PARAM_QUALITY]: brotliQuality };
  const body = await promisify(zlib.brotliCompress)(serializeBody(model), { params, chunkSize: 2 ** 20 });
  await replaceFile(path, (temporaryPath) =>
    fs.promises.writeFile(temporaryPath, [MAGIC, Buffer.of(VERSION), computeChecksum(body), body]),
  );
}

/** Appends a display name to a model file's bytes. It is outside the checksum, so it does not change the model's identity. */
export function appendModelName(file: Buffer, name: string): Buffer {
  return Buffer.concat([file, NAME_MARKER, Buffer.from(name)]);
}

export function splitModelName(file: Buffer): { content: Buffer; name?: string } {
  const markerOffset = file.lastIndexOf(NAME_MARKER);
  if (markerOffset < 0) return { content: file };
  return { content: file.subarray(0, markerOffset), name: file.toString('utf8', markerOffset + NAME_MARKER.length) };
}

/** Returns the stored form in format 2, for a schema to decode. Nothing in the file is ever run. */
export function loadModelFile(path: string): unknown {
  if (!fs.statSync(path, { throwIfNoEntry: false })?.isFile()) throw new Error(`there is no model file ${path}`);
  const { content: file } = splitModelName(fs.readFileSync(path));
  if (!file.subarray(0, MAGIC.length).equals(MAGIC)) throw new Error(`${path} is not a Nightjar model`);
  const version = file[MAGIC.length];
  if (version > VERSION) {
    throw new Error(
      `${path} is a model of format ${version}, from a newer Nightjar; this one reads formats 1 to ${VERSION}`,
    );
  }
  const body = file.subarray(BODY_OFFSET);
  try {
    if (!computeChecksum(body, version).equals(file.subarray(CHECKSUM_OFFSET, BODY_OFFSET))) {
      throw new Error('its checksum does not match');
    }
    const stored = deserializeBody(
      zlib.brotliDecompressSync(body, { maxOutputLength: MAX_BODY_BYTES, chunkSize: 2 ** 20 }),
      version,
    );
    return version === 1 ? upgradeFormat1(stored) : stored;
  } catch (error) {
    throw new Error(`${path} is damaged: ${formatError(error)}`, { cause: error });
  }
}
