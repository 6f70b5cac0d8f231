import { getText } from '../../../shared/flows/batch.ts';
import type { Analyzer } from '../../analyzer.ts';
import { createFindingFactory, forEachTextMatch, hasProtocolTag } from '../analyzer-support.ts';
import { RecentContacts } from '../host-correlation.ts';

const createChannelFinding = createFindingFactory('snowflake-channel', 'tor');
const FROM_PION = createChannelFinding(
  'Snowflake',
  0.35,
  'The flow is a WebRTC data channel with no call, from the library that Snowflake uses.',
);
const DATA_ONLY = createChannelFinding(
  'Snowflake',
  0.1,
  'The flow is a WebRTC data channel with no call, as Snowflake and many web apps use.',
);
const RENDEZVOUS = createFindingFactory('snowflake-rendezvous', 'tor')(
  'Snowflake',
  0.8,
  "Just before it, the host sought Snowflake's broker, or several of the STUN servers that Tor Browser lists for it.",
);

const BROKER = /^snowflake-broker\./;
/** From the Snowflake bridge lines that ship with Tor Browser. Other programs use one or two of them, not several. */
const STUN_SERVER =
  /^stun\.(?:antisip\.com|bluesip\.net|dus\.net|epygi\.com|sonetel\.(?:com|net)|uls\.co\.za|voipgate\.com|voys\.nl|mixvoip\.com|nextcloud\.com|bethesda\.net|voipia\.net|stunprotocol\.org|altar\.com\.pl)$/;
const MIN_STUN_SERVERS = 3;
const RENDEZVOUS_WINDOW_US = 600e6;

/**
 * Snowflake carries Tor in a WebRTC data channel, which is flagged only after contact with its broker or STUN servers.
 */
export const snowflakeAnalyzer: Analyzer = {
  requiredColumns: ['signs', 'server_name'],
  createSession(context) {
    const channels: number[] = [];
    const contacts = new RecentContacts(context, RENDEZVOUS_WINDOW_US);
    return {
      processBatch({ texts }, firstFlow) {
        forEachTextMatch(
          texts.signs,
          (tags) => hasProtocolTag(tags, 'webrtc') && hasProtocolTag(tags, 'data-only'),
          (row) => {
            channels.push(firstFlow + row);
            context.report(
              firstFlow + row,
              hasProtocolTag(getText(texts.signs, row), 'pion-hello') ? FROM_PION : DATA_ONLY,
            );
          },
        );
        forEachTextMatch(
          texts.server_name,
          (name) => (BROKER.test(name) || STUN_SERVER.test(name)) && name,
          (row, name) => contacts.record(firstFlow + row, name),
        );
      },
      finalize() {
        for (const flow of channels) {
          const names = contacts.listContactsBefore(flow);
          if (names.length >= MIN_STUN_SERVERS || names.some((name) => BROKER.test(name)))
            context.report(flow, RENDEZVOUS);
        }
      },
    };
  },
};
