/** A CSV table of one flow, in a known format. Each `hostNumber` gives different content. */
export function createFlowTable(hostNumber: number) {
  return (
    'start,src_ip,src_port,dst_ip,dst_port,proto,packets,bytes,community_id\n' +
    `2026-03-10T09:00:00Z,10.0.0.${hostNumber},50000,198.51.100.7,443,6,10,4000,\n`
  );
}
