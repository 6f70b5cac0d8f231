import { getList } from '../../../shared/flows/batch.ts';
import { TCP } from '../../../shared/flows/protocols.ts';
import { createFindingFactory, createStatelessAnalyzer, getNumberOrNaN } from '../analyzer-support.ts';
import { FIRST_PAYLOAD_COLUMNS, startsWithUnexplainedCiphertext } from '../ciphertext.ts';
import { SIZE_MATCH_CONFIDENCE, type SizeRange, splitIntoFlights, startsWithSizes } from '../flights.ts';

/**
 * obfs4-spec, section 4: each side pads its handshake to a random length of up to 8,192 bytes, and the server adds a
 * seed frame. Tor's own TLS ClientHellos follow, padded again. A shorter opening could as well be another proxy's first request.
 */
const FLIGHT_RANGES: SizeRange[] = [
  [2700, 8192],
  [-8237, -141],
  [330, 3400],
  [-5500, -1100],
];

const FINDING = createFindingFactory('obfs4', 'tor')(
  'Tor (obfs4)',
  SIZE_MATCH_CONFIDENCE,
  "The flow is random from its first byte, opens with kilobytes of padding, and goes on with the direction changes of Tor's handshake.",
);

export const obfs4Analyzer = createStatelessAnalyzer(FIRST_PAYLOAD_COLUMNS, (batch, report) => {
  for (let row = 0; row < batch.length; row++) {
    const isCandidate = startsWithUnexplainedCiphertext(batch, row) && getNumberOrNaN(batch, 'proto', row) === TCP;
    if (
      isCandidate &&
      startsWithSizes(
        splitIntoFlights(getList(batch.lists.packet_sizes, row) ?? [], FLIGHT_RANGES.length).map(({ bytes }) => bytes),
        FLIGHT_RANGES,
      )
    )
      report(row, FINDING);
  }
});
