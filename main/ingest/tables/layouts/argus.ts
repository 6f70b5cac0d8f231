import { clearInapplicablePorts, isProtocolBelowIp, parseProtocolColumn } from '../../protocols.ts';
import { createFieldMap, FLOW_RECORD_VISIBILITY_NOTE, type Layout, SECOND_US, type TableProducer } from '../layout.ts';

const LAYOUT: Layout = {
  format: 'Argus',
  visibilityNote: FLOW_RECORD_VISIBILITY_NOTE,
  // Each field has the header that `ra` prints, and the name that its `-s` option takes.
  fields: createFieldMap({
    'StartTime|stime': 'start',
    'LastTime|ltime': 'end',
    Dur: { key: 'duration', scale: SECOND_US },
    Proto: { key: 'proto_name', valueType: 'text', isRequired: true },
    'SrcAddr|saddr': 'src_ip',
    Sport: 'src_port',
    'DstAddr|daddr': 'dst_ip',
    Dport: 'dst_port',
    'TotPkts|pkts': 'packets',
    'TotBytes|bytes': 'bytes',
    'SrcPkts|spkts': 'src_packets',
    'DstPkts|dpkts': 'dst_packets',
    'SrcBytes|sbytes': 'src_bytes',
    'DstBytes|dbytes': 'dst_bytes',
    SrcId: 'sensor',
  }),
  byteBasis: 'frame',
  postprocess(batch, reporter) {
    const names = batch.texts.proto_name;
    if (!names) return;
    batch.numbers.proto = parseProtocolColumn(names);
    clearInapplicablePorts(batch);
    const isBelowIp = names.values.map(isProtocolBelowIp);
    names.codes.forEach((code, row) => isBelowIp[code] && reporter.dropRow(row, 'is not IP traffic'));
  },
};

export const argusProducer: TableProducer = {
  detectLayout: (keys) =>
    (keys.has('srcaddr') || keys.has('saddr')) && ['proto', 'sport', 'dport'].every((key) => keys.has(key))
      ? LAYOUT
      : undefined,
};
