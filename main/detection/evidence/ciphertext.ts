import { createNetworkMatcher } from '../../shared/flows/addresses.ts';
import { type FlowBatch, getText } from '../../shared/flows/batch.ts';
import type { Reason } from '../../shared/flows/verdicts.ts';
import { memoize } from '../../shared/memoize.ts';
import type { Analyzer, DetectionContext } from '../analyzer.ts';
import { createFindingFactory, getNumberOrNaN } from './analyzer-support.ts';
import { RecentContacts } from './host-correlation.ts';
import { PROVIDER_HINT } from './server-names.ts';

const MIN_RANDOMNESS = 0.95;
const MIN_PACKETS = 10;
const PROVIDER_CONTACT_WINDOW_US = 300e6;

const CIPHERTEXT_HINT = createFindingFactory('ciphertext', 'proxy')(
  'Encrypted proxy',
  0.15,
  'The payload is random both ways and fits no known protocol. Covert tunnels look so, and so do games and messengers.',
);

/** Whether both sides' first payloads are as random as ciphertext, with no protocol's header. */
export function isCiphertext(batch: FlowBatch, row: number): boolean {
  return (
    getNumberOrNaN(batch, 'src_randomness', row) >= MIN_RANDOMNESS &&
    getNumberOrNaN(batch, 'dst_randomness', row) >= MIN_RANDOMNESS
  );
}

/** The columns that `startsWithUnexplainedCiphertext` and its callers read. */
export const FIRST_PAYLOAD_COLUMNS = ['src_randomness', 'dst_randomness', 'signs', 'packet_sizes'];

/** The networks that Telegram publishes as its own. Its protocol is random from the first byte too. */
const TELEGRAM = [
  '91.105.192.0/23',
  '91.108.4.0/22',
  '91.108.8.0/21',
  '91.108.16.0/21',
  '91.108.56.0/22',
  '149.154.160.0/20',
  '185.76.151.0/24',
  '2001:67c:4e8::/48',
  '2001:b28:f23c::/46',
  '2a0a:f280::/32',
];
const isTelegram = memoize(createNetworkMatcher(TELEGRAM), 65_536);

/** False for a flow captured midstream: its first packets are not a handshake, and SSH is equally random there. */
export function startsWithUnexplainedCiphertext(batch: FlowBatch, row: number): boolean {
  if (!isCiphertext(batch, row) || getText(batch.texts.signs, row) === 'midstream') return false;
  return !isTelegram(getText(batch.texts.dst_ip, row) ?? '::');
}

function reportAfterProviders(encryptedFlows: number[], context: DetectionContext): void {
  const contacts = new RecentContacts(context, PROVIDER_CONTACT_WINDOW_US);
  for (const flow of context.listReportedFlows()) {
    for (const { reason, verdict, service } of context.getFindings(flow)) {
      if (reason.kind === PROVIDER_HINT && verdict === 'vpn') contacts.record(flow, service);
    }
  }
  for (const flow of encryptedFlows) {
    const [service] = contacts.listContactsBefore(flow);
    if (!service) continue;
    const text = `The host opened this unreadable flow within minutes of contacting ${service}, so it may be its tunnel.`;
    const reason: Reason = { kind: 'after-provider', basis: 'inference', text, confidence: 0.55 };
    context.report(flow, { verdict: 'vpn', service, reason });
  }
}

/** Adds a hint to fully encrypted flows, and flags them if their host has just contacted a VPN provider. */
export const ciphertextAnalyzer: Analyzer = {
  requiredColumns: ['src_randomness', 'dst_randomness'],
  createSession(context) {
    const encryptedFlows: number[] = [];
    return {
      processBatch(batch, firstFlow) {
        if (!batch.numbers.src_randomness) return;
        for (let row = 0; row < batch.length; row++) {
          if (!isCiphertext(batch, row) || !(getNumberOrNaN(batch, 'packets', row) >= MIN_PACKETS)) continue;
          context.report(firstFlow + row, CIPHERTEXT_HINT);
          encryptedFlows.push(firstFlow + row);
        }
      },
      finalize() {
        if (encryptedFlows.length === 0) return;
        reportAfterProviders(encryptedFlows, context);
      },
    };
  },
};
