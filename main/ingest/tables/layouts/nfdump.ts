import { type FlowBatch, getText, type TextColumn } from '../../../shared/flows/batch.ts';
import { isIcmp } from '../../../shared/flows/icmp.ts';
import { mergeTexts, parseTextColumn } from '../../column-operations.ts';
import { clearInapplicablePorts } from '../../protocols.ts';
import { createFieldMap, FLOW_RECORD_VISIBILITY_NOTE, type Layout, SECOND_US, type TableProducer } from '../layout.ts';
import { parseNumber } from '../numbers.ts';

/** TCP flags as in `...AP.S.`. */
function parseTcpFlags(letters: string): number {
  return [...'FSRPAU'].reduce((bits, letter, bit) => bits | (letters.includes(letter) ? 1 << bit : 0), 0);
}

/** For ICMP the destination port is 256 times the type plus the code, or else `type.code`. */
function deriveIcmpColumns({ length, numbers }: FlowBatch, portTexts: TextColumn | undefined): void {
  const { proto, dst_port: ports } = numbers;
  if (!ports || !proto?.some(isIcmp)) return;
  const types = (numbers.icmp_type = new Float64Array(length).fill(NaN));
  const codes = (numbers.icmp_code = types.slice());
  ports.forEach((port, row) => {
    if (!isIcmp(proto[row]) || Number.isNaN(port)) return;
    types[row] = port > 255 ? port >> 8 : Math.floor(port);
    codes[row] = port > 255 ? port & 255 : Number((getText(portTexts, row) ?? String(port)).split(/[.,]/)[1] ?? 0);
  });
}

const LAYOUT: Layout = {
  format: 'nfdump',
  visibilityNote: FLOW_RECORD_VISIBILITY_NOTE,
  // The CSV of versions up to 1.7.4, the CSV of later ones, and JSON.
  fields: createFieldMap({
    'ts|firstSeen|first|t_first': 'start',
    'te|lastSeen|last|t_last': 'end',
    'td|duration': { key: 'duration', scale: SECOND_US },
    'sa|srcAddr|src4_addr': 'src_ip',
    'da|dstAddr|dst4_addr': 'dst_ip',
    src6_addr: 'src_ip6',
    dst6_addr: 'dst_ip6',
    'sp|srcPort': 'src_port',
    'dp|dstPort': 'dst_port',
    'pr|proto': 'proto',
    'ipkt|packets|in_packets': 'src_packets',
    'ibyt|bytes|in_bytes': 'src_bytes',
    'opkt|out_packets': 'dst_packets',
    'obyt|out_bytes': 'dst_bytes',
    'flg|flags|tcp_flags': { key: 'flag_letters', valueType: 'text', isRequired: true },
    icmp_type: { key: 'icmp_type', isRequired: true },
    icmp_code: { key: 'icmp_code', isRequired: true },
    'ra|routerIP|ip4_router': 'sensor',
  }),
  byteBasis: 'ip',
  isOneWay: true,
  optionalKeys:
    'src4_addr dst4_addr src6_addr dst6_addr src_port dst_port icmp_type icmp_code tcp_flags out_packets out_bytes'.split(
      ' ',
    ),
  postprocess(batch) {
    const { texts } = batch;
    texts.src_ip = mergeTexts(texts.src_ip, texts.src_ip6);
    texts.dst_ip = mergeTexts(texts.dst_ip, texts.dst_ip6);
    delete texts.src_ip6;
    delete texts.dst_ip6;
    const unsetSensorCode = texts.sensor?.values.indexOf('0.0.0.0');
    if (texts.sensor) texts.sensor.codes = texts.sensor.codes.map((code) => (code === unsetSensorCode ? -1 : code));
    if (texts.flag_letters) batch.numbers.tcp_flags = parseTextColumn(texts.flag_letters, parseTcpFlags);
    delete texts.flag_letters;
    const portTexts = texts.dst_port;
    if (portTexts) batch.numbers.dst_port = parseTextColumn(portTexts, (text) => parseNumber(text) ?? NaN);
    delete texts.dst_port;
    if (!batch.numbers.icmp_type) deriveIcmpColumns(batch, portTexts);
    clearInapplicablePorts(batch);
  },
};

/** The CSV that writes ICMP as `type.code`. Its port is read as text, because 3.10 and 3.1 are different messages. */
const TEXT_PORT_LAYOUT: Layout = {
  ...LAYOUT,
  fields: new Map([...LAYOUT.fields, ...createFieldMap({ dstPort: { key: 'dst_port', valueType: 'text' } })]),
};

const SIGNATURES = [
  ['sa', 'da', 'ibyt'],
  ['firstseen', 'srcaddr', 'bytes'],
  ['src4addr', 'inbytes'],
  ['src6addr', 'inbytes'],
];

export const nfdumpProducer: TableProducer = {
  detectLayout: (keys) => {
    if (!SIGNATURES.some((signature) => signature.every((key) => keys.has(key)))) return undefined;
    return keys.has('firstseen') ? TEXT_PORT_LAYOUT : LAYOUT;
  },
};
