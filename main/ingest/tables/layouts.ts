import { type Layout, type TableProducer, toHeaderKey } from './layout.ts';
import { argusProducer } from './layouts/argus.ts';
import { awsVpcProducer } from './layouts/aws-vpc.ts';
import { cicflowmeterProducer } from './layouts/cicflowmeter.ts';
import { iscxFlowMeterProducer } from './layouts/iscx.ts';
import { nfdumpProducer } from './layouts/nfdump.ts';
import { nfstreamProducer } from './layouts/nfstream.ts';
import { nightjarProducer } from './layouts/nightjar.ts';
import { unswNb15Producer } from './layouts/unsw-nb15.ts';
import { zeekConnProducer } from './layouts/zeek-conn.ts';
import type { TableHead } from './raw-table.ts';

const PRODUCERS: TableProducer[] = [
  nightjarProducer,
  cicflowmeterProducer,
  iscxFlowMeterProducer,
  unswNb15Producer,
  nfstreamProducer,
  zeekConnProducer,
  awsVpcProducer,
  argusProducer,
  nfdumpProducer,
];

export function detectKnownLayout(tableHead: TableHead): Layout | undefined {
  const keys = new Set(tableHead.headers.map(toHeaderKey));
  for (const producer of PRODUCERS) {
    const layout = producer.detectLayout(keys, tableHead);
    if (layout) return layout;
  }
}

export function inferHeaders(cells: string[]): string[] | undefined {
  return PRODUCERS.map((producer) => producer.inferHeaders?.(cells)).find(Boolean);
}
