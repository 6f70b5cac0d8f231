import { formatOutcome, type Outcome } from '../../shared/api/cases.ts';
import { formatOwners } from '../../shared/flows/address-owners.ts';
import { formatConfidence, type Verdict } from '../../shared/flows/verdicts.ts';
import { formatCount, pluralize, toTitle } from '../../shared/format/format.ts';
import type { TimeFormatter } from '../../shared/format/time.ts';
import type { Case, CitedHost, Extent } from '../cases/index.ts';
import { formatList } from './blocks.ts';
import { type Finding, isObserved } from './findings.ts';
import type { ReportOptions } from './section.ts';

const MAX_HOLDERS = 8;

export const VERDICT_MEANINGS: Record<Verdict, [phrase: string, meaning: string]> = {
  benign: ['traffic that was not flagged', ''],
  tor: ['Tor', 'Tor is a public network that hides which sites a computer visits.'],
  vpn: [
    'a VPN',
    'A VPN is a tunnel, usually encrypted, that carries a computer’s traffic to another network, out of sight of this one.',
  ],
  i2p: ['I2P', 'I2P is a network whose members relay one another’s traffic to stay anonymous.'],
  proxy: ['a proxy', 'A proxy is a server that passes traffic on, so that its real destination is not seen.'],
  attack: ['an attack', 'Attack traffic is traffic that resembles a scan, a flood or an attempt to break in.'],
};

export const OUTCOME_MEANINGS: Record<Outcome, string> = {
  confirmed: 'the analyst confirmed the activity',
  authorised: 'the traffic was identified correctly, and its use is allowed',
  false: 'the analyst found that the detection was wrong, and nothing here should be held against anyone',
  duplicate: 'the matter is dealt with elsewhere',
  inconclusive: 'the evidence did not settle the matter',
};

export function formatCaseStatus({ status, outcome }: Case): string {
  return outcome ? `Closed as ${formatOutcome(outcome)}` : toTitle(status);
}

export function formatFlowCount(count: number, { isForCounsel }: ReportOptions): string {
  return pluralize(count, isForCounsel ? 'connection' : 'flow');
}

export function getFlowsTitle({ isForCounsel }: ReportOptions): string {
  return isForCounsel ? 'Connections' : 'Flows';
}

export function formatPeriod(
  { first, last }: Pick<Extent, 'first' | 'last'>,
  timeFormatter: TimeFormatter,
): string | null {
  if (first === null) return null;
  const [from, to] = [first, last ?? first].map((instant) => timeFormatter.format(instant));
  return from === to ? from : `${from} to ${to.replace(`${timeFormatter.format(first, 'day')} `, '')}`;
}

/** The owners of an address according to the host files. A gateway is never attributed to a person. */
export function formatAttribution({ isGateway, holders, ...period }: CitedHost, timeFormatter: TimeFormatter): string {
  if (isGateway) return 'A gateway, shared by many machines';
  return formatList(formatOwners(holders, period, timeFormatter), MAX_HOLDERS) || 'Unattributed';
}

export function formatFindingConfidence(finding: Finding): string {
  const strongest = Math.max(
    0,
    ...finding.reasons.flatMap((reason) => (reason.basis === 'observation' ? reason.confidence : [])),
  );
  return isObserved(finding) ? formatConfidence(strongest) : strongest > 0 ? 'Weak signs' : 'Estimate only';
}

export function formatFlowFraction(count: number, totalCount: number, options: ReportOptions): string {
  if (totalCount === 1) return '';
  return count === totalCount
    ? `all ${formatFlowCount(totalCount, options)}`
    : `${formatCount(count)} of ${formatFlowCount(totalCount, options)}`;
}
