// Templates of NetFlow v9 (RFC 3954) and IPFIX (RFC 7011). Both use IANA's element ids.
import { readU16 } from '../capture/bytes.ts';

/** Added to an element id to get its reverse-direction element (RFC 5103). */
export const REVERSE_ELEMENT_OFFSET = 0x8000;
const REVERSE_ENTERPRISE = 29_305;
const VARIABLE_LENGTH = 0xffff;
export const FIRST_TEMPLATE_ID = 256;

export interface TemplateField {
  /** 0 for a vendor-specific element. */
  element: number;
  length: number;
}

export interface Template {
  fields: TemplateField[];
  minRecordBytes: number;
  /** True for an options template, whose records describe the exporter rather than flows. */
  isOptions: boolean;
}

/** NetFlow v5's fixed record layout, expressed as a template. */
// prettier-ignore
export const V5_TEMPLATE: Template = createTemplate([
  [8, 4], [12, 4], [0, 8], [2, 4], [1, 4], [22, 4], [21, 4], [7, 2], [11, 2], [0, 1], [6, 1], [4, 1], [0, 9],
].map(([element, length]) => ({ element, length })), false);

function createTemplate(fields: TemplateField[], isOptions: boolean): Template {
  const minRecordBytes = fields.reduce((sum, { length }) => sum + (length === VARIABLE_LENGTH ? 1 : length), 0);
  return { fields: fields.filter(({ length }) => length > 0), minRecordBytes, isOptions };
}

/** Yields each id and template in a template set's body. A template without fields withdraws its id. */
export function* readTemplates(set: Buffer, isIpfix: boolean, isOptions: boolean): Generator<[number, Template]> {
  for (let offset = 0; offset + 4 <= set.length;) {
    const id = readU16(set, offset);
    if (id < FIRST_TEMPLATE_ID) return;
    const hasByteLengths = isOptions && !isIpfix;
    const scopeCount = hasByteLengths ? readU16(set, offset + 2) >> 2 : 0;
    const fieldCount = hasByteLengths ? scopeCount + (readU16(set, offset + 4) >> 2) : readU16(set, offset + 2);
    offset += isOptions && fieldCount > 0 ? 6 : 4;
    const fields: TemplateField[] = [];
    while (fields.length < fieldCount) {
      const elementId = readU16(set, offset);
      const hasEnterprise = isIpfix && elementId >= 0x8000;
      if (offset + (hasEnterprise ? 8 : 4) > set.length) return;
      const isKnown = hasEnterprise ? set.readUInt32BE(offset + 4) === REVERSE_ENTERPRISE : elementId < 0x8000;
      fields.push({
        element: isKnown && fields.length >= scopeCount ? elementId : 0,
        length: readU16(set, offset + 2),
      });
      offset += hasEnterprise ? 8 : 4;
    }
    yield [id, createTemplate(fields, isOptions)];
  }
}

/** Gives access to the current record's fields by element id. One instance is reused for all records. */
export class FieldReader {
  data: Buffer = Buffer.alloc(0);
  readonly #offsets = new Int32Array(0x10000);
  readonly #lengths = new Uint16Array(0x10000);
  #fields: TemplateField[] = [];

  /** Indexes the record at `offset` and returns its end offset, which exceeds `set.length` if it is truncated. */
  readRecord(set: Buffer, offset: number, { fields }: Template): number {
    if (fields !== this.#fields) for (const { element } of this.#fields) this.#lengths[element] = 0;
    this.#fields = fields;
    this.data = set;
    for (const field of fields) {
      let { length } = field;
      if (length === VARIABLE_LENGTH) {
        length = set[offset++] ?? 0;
        if (length === 0xff) length = readU16(set, (offset += 2) - 2);
      }
      this.#offsets[field.element] = offset;
      this.#lengths[field.element] = length;
      offset += length;
    }
    return offset;
  }

  getOffset(element: number): number {
    return this.#offsets[element];
  }

  /** Returns 0 if the record lacks the element. */
  getLength(element: number): number {
    return this.#lengths[element];
  }

  /** Reads an unsigned integer of 1 to 8 bytes; undefined if the element is absent or longer. */
  readNumber(element: number): number | undefined {
    const length = this.#lengths[element];
    if (length === 0 || length > 8) return undefined;
    let value = 0;
    for (let offset = this.#offsets[element], end = offset + length; offset < end; offset++)
      value = value * 256 + this.data[offset];
    return value;
  }
}
