import fs from 'node:fs';
import { expect, test } from 'vitest';
import { getResourcePath } from '../../../main/platform/paths.ts';
import { OFFICE } from '../../lab/sample/office.ts';
import { scoreFile } from '../../lab/score-file.ts';

const SAMPLE_PATH = getResourcePath('sample/office.pcap.gz');

test('the sample is under 5 MB, and raises exactly its six expected alerts', async () => {
  const flows = await scoreFile(SAMPLE_PATH);
  const alerts = new Set(flows.flatMap(({ host, verdict }) => (verdict === 'benign' ? [] : `${host} ${verdict}`)));
  expect(fs.statSync(SAMPLE_PATH).size).toBeLessThan(5e6);
  expect(new Set(flows.map(({ host }) => host))).toEqual(new Set(Object.keys(OFFICE)));
  expect([...alerts].sort()).toEqual([
    '10.20.1.23 tor',
    '10.20.1.32 vpn',
    '10.20.2.45 proxy',
    '10.20.2.52 i2p',
    '10.20.3.61 vpn',
    '10.20.3.64 vpn',
  ]);
});
