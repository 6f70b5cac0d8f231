import { createFieldMap, type Layout, type TableProducer } from '../layout.ts';
import { copyIdentityColumns, replaceMinusOneWithNaN, STATISTICS_VISIBILITY_NOTE } from './cicflowmeter.ts';

const SERIES_NAMES = { fiat: 'fwd_iat', biat: 'bwd_iat', flowiat: 'iat', active: 'active', idle: 'idle' };

const STATISTIC_NAMES: Record<string, string> = Object.fromEntries(
  Object.entries(SERIES_NAMES).flatMap(([sourceName, catalogueName]) =>
    ['min', 'max', 'mean', 'std'].map((measure) => [`${measure}_${sourceName}`, `${catalogueName}_${measure}`]),
  ),
);

const LAYOUT: Layout = {
  format: 'ISCXFlowMeter',
  visibilityNote: STATISTICS_VISIBILITY_NOTE,
  fields: createFieldMap({
    ...STATISTIC_NAMES,
    duration: { key: 'flow_duration', isRequired: true },
    total_fiat: 'fwd_iat_total',
    total_biat: 'bwd_iat_total',
    flowPktsPerSecond: 'packet_rate',
    flowBytesPerSecond: 'payload_rate',
  }),
  postprocess(batch) {
    copyIdentityColumns(batch);
    replaceMinusOneWithNaN(batch, [...Object.values(STATISTIC_NAMES), 'fwd_iat_total', 'bwd_iat_total']);
  },
};

/** CICFlowMeter's predecessor, which produced the ARFF files of ISCXVPN2016. */
export const iscxFlowMeterProducer: TableProducer = {
  detectLayout: (keys) => (keys.has('meanflowiat') || keys.has('meanfiat') ? LAYOUT : undefined),
};
