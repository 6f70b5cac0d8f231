import { formatTlp, type Tlp } from '../../../shared/api/cases.ts';
import { createTimeFormatter } from '../../../shared/format/time.ts';
import { omitEmptyFacts } from '../blocks.ts';
import type { Block, ReportVersion, Signature } from '../model.ts';

/** FIRST's colour (on black) and the audience of each TLP level. */
const TLP_MARKINGS: Record<Tlp, [color: string, audience: string]> = {
  clear: ['#FFFFFF', 'It may be shared freely.'],
  green: ['#33FF00', 'Share it within your community, and not in public.'],
  amber: ['#FFC000', 'Share it only with those in your organisation, and its clients, who need to know.'],
  'amber+strict': ['#FFC000', 'Share it only with those in your organisation who need to know.'],
  red: ['#FF2B2B', 'It is for its recipients alone.'],
};

/** The header and footer texts of every page, and the cover block of the first. */
export function getPageMarking(
  report: ReportVersion,
): Record<'tlp' | 'color' | 'zone' | 'running' | 'kicker' | 'seal', string> & { cover: Block } {
  const { reference, timeZone, issued, sha256, template, pseudonymised } = report;
  const timeFormatter = createTimeFormatter(timeZone);
  const formatTime = (iso: string): string => timeFormatter.format(Date.parse(iso) * 1000, 'minute');
  const formatSignature = (signature: Signature | null): string | null =>
    signature && `${signature.by}, ${formatTime(signature.at)}`;
  const [color, audience] = TLP_MARKINGS[report.tlp];
  const tlp = formatTlp(report.tlp);
  const facts = omitEmptyFacts({
    Version: !issued && `Draft of ${formatTime(report.madeAt)}`,
    'Signed off': formatSignature(report.signedOff) ?? (issued && 'Not reviewed'),
    Issued: formatSignature(issued),
    Sharing: `${tlp}. ${audience}`,
    Pseudonyms: pseudonymised && 'Addresses and the names of machines, people, servers and files are replaced.',
  });
  return {
    tlp,
    color,
    zone: `Times are in ${timeZone}`,
    running: `${reference} · ${issued ? 'Issued' : 'Draft'}`,
    kicker: `${reference} · ${template === 'counsel' ? 'Report for HR and counsel' : 'Network traffic report'}`,
    seal: sha256 ? `SHA-256 ${sha256}` : '',
    cover: { type: 'facts', facts: [...report.facts, ...facts] },
  };
}

/** XML cannot hold most control characters, and a bidirectional override could disguise a name. */
export function escapeUnsafeCharacters(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu, (control) => {
    return `\\u{${control.charCodeAt(0).toString(16)}}`;
  });
}
