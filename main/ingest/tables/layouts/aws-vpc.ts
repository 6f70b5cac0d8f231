import { mergeTexts } from '../../column-operations.ts';
import { clearInapplicablePorts } from '../../protocols.ts';
import { createFieldMap, FLOW_RECORD_VISIBILITY_NOTE, type Layout, type TableProducer } from '../layout.ts';

const DEFAULT_HEADERS =
  'version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end action log-status'.split(
    ' ',
  );

const LAYOUT: Layout = {
  format: 'AWS VPC flow log',
  visibilityNote: FLOW_RECORD_VISIBILITY_NOTE,
  fields: createFieldMap({
    start: 'start',
    end: 'end',
    srcaddr: 'src_ip',
    dstaddr: 'dst_ip',
    'pkt-srcaddr': 'packet_src_ip',
    'pkt-dstaddr': 'packet_dst_ip',
    srcport: 'src_port',
    dstport: 'dst_port',
    protocol: 'proto',
    packets: 'src_packets',
    bytes: 'src_bytes',
    'interface-id': 'sensor',
    'tcp-flags': { key: 'tcp_flags', isRequired: true },
    'log-status': { key: 'log_status', valueType: 'text', isRequired: true },
  }),
  byteBasis: 'ip',
  isOneWay: true,
  postprocess(batch, reporter) {
    const { texts } = batch;
    // Behind a NAT gateway or on a secondary address, `srcaddr` is the interface's and not the packet's.
    texts.src_ip = mergeTexts(texts.packet_src_ip, texts.src_ip);
    texts.dst_ip = mergeTexts(texts.packet_dst_ip, texts.dst_ip);
    delete texts.packet_src_ip;
    delete texts.packet_dst_ip;
    clearInapplicablePorts(batch);
    const statuses = texts.log_status?.values ?? [];
    texts.log_status?.codes.forEach((code, row) => {
      if (statuses[code] === 'NODATA') reporter.dropRow(row, 'reports no traffic (NODATA)');
      if (statuses[code] === 'SKIPDATA') reporter.dropRow(row, 'reports records that AWS lost (SKIPDATA)');
    });
    delete texts.log_status;
  },
};

export const awsVpcProducer: TableProducer = {
  detectLayout: (keys) =>
    keys.has('srcaddr') && ['interfaceid', 'logstatus', 'accountid', 'vpcid', 'action'].some((key) => keys.has(key))
      ? LAYOUT
      : undefined,
  inferHeaders(cells) {
    // An export from CloudWatch Logs puts a time before each record.
    const prefixCount = cells.length - DEFAULT_HEADERS.length;
    if (
      (prefixCount !== 0 && prefixCount !== 1) ||
      cells[prefixCount] !== '2' ||
      !cells[prefixCount + 2].startsWith('eni-')
    )
      return undefined;
    return prefixCount ? ['logged', ...DEFAULT_HEADERS] : DEFAULT_HEADERS;
  },
};
