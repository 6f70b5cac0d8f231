import { IDENTITY_COLUMNS, OBSERVED_COLUMNS } from '../../../shared/flows/columns.ts';
import { FEATURES } from '../../../shared/flows/features.ts';
import { createFieldMap, type Layout, SECOND_US, type TableProducer } from '../layout.ts';

const COLUMN_NAMES = [
  ...Object.keys({ ...IDENTITY_COLUMNS, ...OBSERVED_COLUMNS }),
  ...FEATURES.map(({ name }) => name),
];

function createLayout(durationScale: number): Layout {
  const identityMap = Object.fromEntries(COLUMN_NAMES.map((name) => [name, name]));
  return {
    format: 'Nightjar flows',
    visibilityNote:
      'These flows were written by Nightjar, and keep only a part of the evidence that their capture or log held.',
    fields: createFieldMap({ ...identityMap, duration: { key: 'duration', scale: durationScale } }),
  };
}

export const nightjarProducer: TableProducer = {
  detectLayout: (keys, { container }) =>
    ['start', 'srcip', 'dstip', 'proto', 'packets'].every((key) => keys.has(key)) &&
    (keys.has('communityid') || keys.has('bytebasis'))
      ? createLayout(container === 'Parquet' ? 1 : SECOND_US)
      : undefined,
};
