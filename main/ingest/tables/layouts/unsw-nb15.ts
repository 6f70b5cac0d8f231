import { canonicalizeAddress } from '../../../shared/flows/addresses.ts';
import { createTextColumn, type FlowBatch, getText } from '../../../shared/flows/batch.ts';
import { parseProtocolColumn } from '../../protocols.ts';
import { createFieldMap, FLOW_RECORD_VISIBILITY_NOTE, type Layout, SECOND_US, type TableProducer } from '../layout.ts';

/** The raw files have no header. Features carry the names that the training and testing sets give them. */
const RAW_HEADERS = `srcip sport dstip dsport proto state dur sbytes dbytes sttl dttl sloss dloss service sload dload
  spkts dpkts swin dwin stcpb dtcpb smean dmean trans_depth response_body_len sjit djit stime ltime sinpkt dinpkt tcprtt
  synack ackdat is_sm_ips_ports ct_state_ttl ct_flw_http_mthd is_ftp_login ct_ftp_cmd ct_srv_src ct_srv_dst ct_dst_ltm
  ct_src_ltm ct_src_dport_ltm ct_dst_sport_ltm ct_dst_src_ltm attack_cat label`.split(/\s+/);

/** The raw files leave the category of normal traffic empty. */
function fillNormalCategory({ length, numbers, texts }: FlowBatch): void {
  const categories = texts.attack_cat;
  if (!categories?.codes.includes(-1)) return;
  const isNormal = (row: number): boolean => (numbers.label?.[row] ?? Number(getText(texts.label, row) ?? NaN)) === 0;
  const filled = Array.from({ length }, (_, row) => getText(categories, row) ?? (isNormal(row) ? 'Normal' : null));
  texts.attack_cat = createTextColumn(filled);
}

const LAYOUT: Layout = {
  format: 'UNSW-NB15',
  visibilityNote: FLOW_RECORD_VISIBILITY_NOTE,
  fields: createFieldMap({
    srcip: 'src_ip',
    sport: 'src_port',
    dstip: 'dst_ip',
    dsport: 'dst_port',
    stime: 'start',
    dur: { key: 'duration', scale: SECOND_US },
    spkts: 'src_packets',
    dpkts: 'dst_packets',
    sbytes: 'src_bytes',
    dbytes: 'dst_bytes',
    // Some of its 130 protocol names have no protocol number, and some have several.
    proto: { key: 'proto_name', valueType: 'text', isRequired: true },
    attack_cat: { key: 'attack_cat', valueType: 'text' },
    'smean|smeansz': 'smean',
    'dmean|dmeansz': 'dmean',
    'sinpkt|sintpkt': 'sinpkt',
    'dinpkt|dintpkt': 'dinpkt',
    'response_body_len|res_bdy_len': 'response_body_len',
  }),
  // Argus counts frames, but these had no link header: an ARP packet has 28 bytes.
  byteBasis: 'ip',
  postprocess(batch) {
    if (batch.texts.proto_name) batch.numbers.proto = parseProtocolColumn(batch.texts.proto_name);
    fillNormalCategory(batch);
  },
};

export const unswNb15Producer: TableProducer = {
  detectLayout: (keys) => (keys.has('sbytes') && keys.has('sttl') && keys.has('ctstatettl') ? LAYOUT : undefined),
  inferHeaders: (cells) =>
    cells.length === RAW_HEADERS.length && canonicalizeAddress(cells[0]) && canonicalizeAddress(cells[2])
      ? RAW_HEADERS
      : undefined,
};
