import fs from 'node:fs';
import path from 'node:path';

const SAMPLE_BYTES = 2 ** 17;

/** The first and last `SAMPLE_BYTES` of a file, one character per byte. */
interface FileSample {
  head: string;
  tail: string;
}

const FLOW_ROWS =
  /^(?:\xef\xbb\xbf)?start,src_ip,src_port,dst_ip,dst_port,proto,packets,bytes,community_id,|^\{"start":[^\n]*"community_id":/;
const UNLABELLED_CICFLOWMETER_ROWS = /^Flow ID,Src IP,.*,Label\r?\n(?:.*,NeedManualLabel\r?\n|$)/;

/** A pcapng section without options, then a named interface without a snap length. Capture tools write neither. */
const PACKET_EXPORT_HEX = /^0a0d0d0a1c0000004d3c2b1a01000000f{16}1c00000001000000.{16}000000000200/;

function isZipWithEntry({ head, tail }: FileSample, entryName: string): boolean {
  return head.startsWith('PK\x03\x04') && (head.includes(entryName) || tail.includes(entryName));
}

function isFlowExport({ head, tail }: FileSample): boolean {
  if (head.startsWith('PAR1')) return tail.includes('src_ip') && /community_id|nightjar_id|verdict/.test(tail);
  return FLOW_ROWS.test(head) || UNLABELLED_CICFLOWMETER_ROWS.test(head);
}

/** Every kind of file that Nightjar writes to a user's path, and how to recognise one by its content. */
const OUTPUT_KINDS = {
  backup: ['a Nightjar backup', (sample) => isZipWithEntry(sample, 'nightjar-backup.json')],
  model: ['a Nightjar model', ({ head }) => head.startsWith('Nightjar model\n')],
  flows: ['an export of flows', isFlowExport],
  labels: ['an export of labels', ({ head }) => /^(?:\xef\xbb\xbf)?label_task,/.test(head)],
  packets: [
    'an export of packets',
    ({ head }) => PACKET_EXPORT_HEX.test(Buffer.from(head.slice(0, 46), 'latin1').toString('hex')),
  ],
  'case-zip': [
    'a case archive',
    (sample) => ['case.json', 'manifest.json'].every((name) => isZipWithEntry(sample, name)),
  ],
  'case-stix': ['a STIX bundle', ({ head }) => /^\{\s*"type": "bundle"/.test(head)],
  'case-misp': ['a MISP event', ({ head }) => /^\{\s*"Event":/.test(head)],
  'case-ecs': ['an ECS export of a case', ({ head }) => /^\{[^\n]*"nightjar":/.test(head)],
  'case-csv': ['an export of flows', ({ head }) => FLOW_ROWS.test(head)],
  'case-observables': ['an export of observables', ({ head }) => /^(?:\xef\xbb\xbf)?type,value,role,/.test(head)],
  'report-pdf': ['a PDF document', ({ head }) => head.startsWith('%PDF-')],
  'report-docx': ['a Word document', (sample) => isZipWithEntry(sample, 'word/document.xml')],
  'report-html': [
    'an HTML report',
    ({ head }) => head.startsWith('<!doctype html>') && head.includes('Content-Security-Policy'),
  ],
  'report-md': ['a Markdown report', ({ head }) => /^# .*\n\n\*\*TLP:/.test(head)],
  'report-json': [
    'a JSON report',
    ({ head }) => head.startsWith('{\n "') && /\n "(?:sections|pseudonymised)":/.test(head),
  ],
} satisfies Record<string, [description: string, matches: (sample: FileSample) => boolean]>;

export type OutputKind = keyof typeof OUTPUT_KINDS;

/** Captures the directory above one in which a workspace stores files. */
const STORED_FILE =
  /^(.*)[\\/](?:(?:flows|scores|compacted|windows|models|candidates|attachments|relays|geography|images)[\\/]|reports[\\/][\da-f]{64})/;

function readSample(file: string): FileSample {
  const descriptor = fs.openSync(file, 'r');
  using cleanup = new DisposableStack();
  cleanup.defer(() => fs.closeSync(descriptor));
  const buffer = Buffer.alloc(SAMPLE_BYTES);
  const readChunk = (offset: number): string =>
    buffer.toString('latin1', 0, fs.readSync(descriptor, buffer, 0, SAMPLE_BYTES, offset));
  return { head: readChunk(0), tail: readChunk(Math.max(0, fs.fstatSync(descriptor).size - SAMPLE_BYTES)) };
}

/** True if `file` is `input` through any link, or lies in the directory `input`. */
function isReadFrom(file: string, input: string): boolean {
  const inputStats = fs.statSync(input, { bigint: true, throwIfNoEntry: false });
  if (inputStats?.isDirectory()) return fs.realpathSync(file).startsWith(path.join(fs.realpathSync(input), path.sep));
  const { dev, ino } = fs.statSync(file, { bigint: true });
  return inputStats?.dev === dev && inputStats.ino === ino;
}

/** Whether writing `file` would replace an existing file that is one of `inputs`. */
export function isInputFile(file: string, inputs: string[]): boolean {
  return fs.existsSync(file) && fs.statSync(file).isFile() && inputs.some((input) => isReadFrom(file, input));
}

function assertMatches(file: string, description: string, matches: (sample: FileSample) => boolean): void {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return;
  const workspaceDirectory = STORED_FILE.exec(fs.realpathSync(file))?.[1];
  if (workspaceDirectory && fs.existsSync(path.join(workspaceDirectory, 'nightjar.sqlite')))
    throw new Error(`${file} belongs to a workspace, so it was not replaced. Choose another name`);
  if (!matches(readSample(file)))
    throw new Error(
      `${file} exists and is not ${description}, so it was not replaced. Choose another name, or delete it`,
    );
}

/** Throws unless `file` is absent, empty, a pipe or device, or an earlier output of `kind` that is none of `inputs`. */
export function assertReplaceable(file: string, kind: OutputKind, inputs: string[] = []): void {
  if (isInputFile(file, inputs)) throw new Error(`${file} is also an input, so it was not replaced`);
  const [description, matches] = OUTPUT_KINDS[kind];
  assertMatches(file, description, matches);
}

/** As `assertReplaceable`, for a copy of `original`, which may be of any format: the magic numbers must be equal. */
export function assertReplaceableByCopy(file: string, original: string): void {
  const getSignature = (sample: FileSample): string =>
    [sample.head.slice(0, 3), ...Object.values(OUTPUT_KINDS).map(([, matches]) => matches(sample))].join();
  assertMatches(
    file,
    'a file of the same format',
    (sample) => getSignature(sample) === getSignature(readSample(original)),
  );
}
