import { createTextColumn, getText } from '../../../shared/flows/batch.ts';
import { parseLocalEnds } from '../../../shared/flows/local-ends.ts';
import { mapTexts } from '../../column-operations.ts';
import { parseZeekServices } from '../../logs/services.ts';
import { createFieldMap, FLOW_RECORD_VISIBILITY_NOTE, type Layout, SECOND_US, type TableProducer } from '../layout.ts';

const LAYOUT: Layout = {
  format: 'Zeek conn table',
  visibilityNote: FLOW_RECORD_VISIBILITY_NOTE,
  fields: createFieldMap({
    'ts|@timestamp': 'start',
    uid: 'record_id',
    'id.orig_h': 'src_ip',
    'id.orig_p': 'src_port',
    'id.resp_h': 'dst_ip',
    'id.resp_p': 'dst_port',
    proto: 'proto',
    service: 'app',
    duration: { key: 'duration', scale: SECOND_US },
    orig_pkts: 'src_packets',
    resp_pkts: 'dst_packets',
    orig_bytes: 'src_bytes',
    resp_bytes: 'dst_bytes',
    local_orig: { key: 'local_orig', valueType: 'text', isRequired: true },
    local_resp: { key: 'local_resp', valueType: 'text', isRequired: true },
  }),
  byteBasis: 'payload',
  postprocess({ length, texts }) {
    if (texts.local_orig || texts.local_resp) {
      texts.local_ends = createTextColumn(
        Array.from({ length }, (_, row) =>
          parseLocalEnds(getText(texts.local_orig, row), getText(texts.local_resp, row)),
        ),
      );
    }
    if (texts.app) texts.app = mapTexts(texts.app, parseZeekServices);
  },
};

/** A conn.log that was saved as a spreadsheet, or that is read for its labels. */
export const zeekConnProducer: TableProducer = {
  detectLayout: (keys) => (keys.has('idorigh') && keys.has('idresph') && keys.has('origbytes') ? LAYOUT : undefined),
};
