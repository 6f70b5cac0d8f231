import { type FlowBatch, getNumber, getText } from '../../../shared/flows/batch.ts';
import { decodeReasons } from '../../../shared/flows/stored-reasons.ts';
import { SEVERITIES, type Severity, type Verdict, VERDICT_TITLES } from '../../../shared/flows/verdicts.ts';
import { formatEndpoint } from '../../../shared/format/format.ts';
import { escapeControlCharacters } from '../../../shared/terminal-escape.ts';
import { formatTextTable } from './terminal.ts';

/** The flagged flows of one host, service and verdict. */
interface Group {
  host: string | null;
  service: string | null;
  verdict: Verdict;
  severity: number;
  score: number;
  flowCount: number;
  bytes: number;
  /** Whether the source counted the bytes of any of its flows. */
  hasByteCounts?: boolean;
  firstSeen: number;
  peers: Set<string>;
  /** Bytes by the category estimated for them. */
  categories: Map<string, number>;
  /** The reasons of its highest-scoring flow. */
  reasons: string;
}

const HEADER = ['SEVERITY', 'VERDICT', 'SERVICE', 'HOST', 'PEER', 'FLOWS', 'BYTES', 'FIRST SEEN (UTC)', 'SCORE'];
const COLOURS: Record<Severity, number> = { low: 36, medium: 33, high: 31, critical: 35 };
const DIM = 2;
const MAX_REASONS = 2;

function formatSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(bytes || 1) / 3));
  return `${(bytes / 1000 ** power).toFixed(power && 1)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

function formatPeer({ texts, numbers }: FlowBatch, row: number): string | null {
  const peer = getText(texts.peer, row);
  const port = getNumber(numbers.peer_port, row);
  return peer === null ? null : formatEndpoint(peer, port);
}

function getGroupCells(group: Group): (string | number | null)[] {
  const [peer = null] = group.peers;
  return [
    SEVERITIES[group.severity],
    VERDICT_TITLES[group.verdict],
    group.service,
    group.host,
    group.peers.size > 1 ? `${peer} +${group.peers.size - 1}` : peer,
    group.flowCount,
    (group.hasByteCounts ? formatSize(group.bytes) : '-').padStart(8),
    new Date(group.firstSeen / 1000).toJSON()?.slice(0, 19).replace('T', ' ') ?? null,
    group.score.toFixed(2).replace('1.00', '0.99'),
  ];
}

function getGroupNotes({ reasons, categories }: Group): string[] {
  const notes = decodeReasons(reasons)
    // The alert's own category is appended below, and could contradict one flow's.
    .filter(({ kind }) => !kind.includes('category'))
    .slice(0, MAX_REASONS)
    .map(({ text }) => text);
  const [topCategory] = [...categories].sort((a, b) => b[1] - a[1]);
  return topCategory ? [...notes, `Estimated activity inside: ${topCategory[0].replace('-', ' ')}.`] : notes;
}

/** Groups flagged flows into alerts, and renders them in descending severity. */
export class AlertTable {
  readonly #groups = new Map<string, Group>();

  get size(): number {
    return this.#groups.size;
  }

  /** The batch has both flow and score columns. */
  add(batch: FlowBatch, row: number): void {
    const { texts, numbers } = batch;
    const group = this.#getOrCreateGroup(
      getText(texts.host, row),
      getText(texts.service, row),
      getText(texts.verdict, row) as Verdict,
    );
    const score = getNumber(numbers.score, row) ?? 0;
    const bytes = getNumber(numbers.bytes, row) ?? 0;
    const peer = formatPeer(batch, row);
    const category = getText(texts.category, row);
    if (score > group.score) Object.assign(group, { score, reasons: getText(texts.reasons, row) });
    group.severity = Math.max(group.severity, SEVERITIES.indexOf(getText(texts.severity, row) as Severity));
    group.flowCount++;
    group.bytes += bytes;
    group.hasByteCounts ||= getNumber(numbers.bytes, row) !== null;
    group.firstSeen = Math.min(group.firstSeen, getNumber(numbers.start, row) ?? Infinity);
    if (peer !== null) group.peers.add(peer);
    if (category && category !== 'unknown')
      group.categories.set(category, (group.categories.get(category) ?? 0) + bytes);
  }

  #getOrCreateGroup(host: string | null, service: string | null, verdict: Verdict): Group {
    const key = `${host} ${verdict} ${service}`;
    let group = this.#groups.get(key);
    if (!group) {
      const counts = { severity: 0, score: 0, flowCount: 0, bytes: 0, firstSeen: Infinity };
      group = { host, service, verdict, ...counts, peers: new Set(), categories: new Map(), reasons: '[]' };
      this.#groups.set(key, group);
    }
    return group;
  }

  render(useColor: boolean): string {
    const colorize = (code: number, text: string): string => (useColor ? `\x1b[${code}m${text}\x1b[0m` : text);
    const groups = [...this.#groups.values()].sort((a, b) => b.severity - a.severity || b.bytes - a.bytes);
    const [header, ...lines] = formatTextTable(HEADER, groups.map(getGroupCells)).split('\n');
    const indent = ' '.repeat(header.indexOf('VERDICT'));
    const alerts = groups.map((group, index) => {
      const line = lines[index].replace(/^\w+/, (severity) => colorize(COLOURS[severity as Severity], severity));
      return [line, ...getGroupNotes(group).map((note) => indent + colorize(DIM, escapeControlCharacters(note)))].join(
        '\n',
      );
    });
    return `${[colorize(DIM, header), ...alerts].join('\n')}\n`;
  }
}
