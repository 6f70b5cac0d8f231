import { expect, test } from 'vitest';
import type { Analyzer, Finding } from '../../../main/detection/analyzer.ts';
import { createEmptyBatch } from '../../../main/shared/flows/batch.ts';
import { createRecordBatch, scoreRows } from '../../support/scan.ts';

function createFinding(kind: string, confidence: number, overrides: Partial<Finding> = {}): Finding {
  const basis = kind === 'model' ? 'inference' : 'observation';
  return { verdict: 'vpn', service: kind, reason: { kind, basis, text: kind, confidence }, ...overrides };
}

/** An analyzer that reports `findings` for every flow. */
function createConstantAnalyzers(...findings: Finding[]): Analyzer[] {
  const createSession: Analyzer['createSession'] = (context) => ({
    processBatch({ length }, firstRow) {
      for (let row = 0; row < length; row++) findings.forEach((finding) => context.report(firstRow + row, finding));
    },
  });
  return [{ requiredColumns: [], createSession }];
}

const scoreSingleFlow = async (analyzers: Analyzer[], fields = {}) =>
  (await scoreRows([createRecordBatch([fields])], { analyzers }))[0];

test('findings of different kinds combine, and findings of one kind do not', async () => {
  expect(
    await scoreSingleFlow(createConstantAnalyzers(createFinding('a', 0.4), createFinding('b', 0.4))),
  ).toMatchObject({ verdict: 'vpn', score: 0.64 });
  expect(
    await scoreSingleFlow(createConstantAnalyzers(createFinding('a', 0.4), createFinding('a', 0.3))),
  ).toMatchObject({ verdict: 'benign', score: 0.4 });
});

test('an observation outranks a more confident model, and no model lowers its score', async () => {
  const modelFinding = createFinding('model', 0.99, { verdict: 'tor', isStandalone: true });
  expect(await scoreSingleFlow(createConstantAnalyzers(modelFinding, createFinding('a', 0.7)))).toMatchObject({
    verdict: 'vpn',
    reasons: [{ kind: 'a' }],
  });
  expect(
    await scoreSingleFlow(
      createConstantAnalyzers(createFinding('model', 0.99, { verdict: 'benign' }), createFinding('a', 0.7)),
    ),
  ).toMatchObject({ score: 0.7 });
});

test('a model finding alone requires several flows of a host, across batches, or one long flow', async () => {
  const analyzers = createConstantAnalyzers(createFinding('model', 0.9));
  const scoreHosts = async (hosts: string[], gateways: string[] = []) => {
    const batches = hosts.map((src_ip) => createRecordBatch([{ src_ip }]));
    return (await scoreRows(batches, { analyzers, gateways })).map((flow) => flow.verdict).join();
  };
  const hosts = ['10.0.0.1', '10.0.0.1', '10.0.0.2', '10.0.0.1'];
  expect(await scoreHosts(hosts)).toBe('vpn,vpn,benign,vpn');
  expect(await scoreHosts(hosts, ['10.0.0.1'])).toBe('benign,benign,benign,benign');
  expect(await scoreSingleFlow(analyzers, { duration: 90e6, packets: 300 })).toMatchObject({
    verdict: 'vpn',
    score: 0.9,
  });
  expect(
    await scoreSingleFlow(createConstantAnalyzers(createFinding('model', 0.9, { isStandalone: true }))),
  ).toMatchObject({ verdict: 'vpn' });
});

test.each([
  ['vpn', 0.6, 0, 'low'],
  ['vpn', 0.9, 0, 'medium'],
  ['tor', 0.6, 0, 'medium'],
  ['tor', 0.9, 0, 'high'],
  ['tor', 0.9, 5e8, 'critical'],
] as const)('%s at %f with %i bytes sent is %s', async (verdict, confidence, src_bytes, severity) => {
  expect(
    await scoreSingleFlow(createConstantAnalyzers(createFinding('a', confidence, { verdict })), { src_bytes }),
  ).toMatchObject({ severity });
});

test('the host is the endpoint inside the configured local networks', async () => {
  const batch = createRecordBatch([{ src_ip: '198.51.100.7', dst_ip: '10.0.0.5' }]);
  expect(await scoreRows([batch])).toMatchObject([{ host: '10.0.0.5', peer: '198.51.100.7', peer_port: 50_123 }]);
  expect(await scoreRows([batch], { localNetworks: ['198.51.100.0/24'] })).toMatchObject([
    { host: '198.51.100.7', peer_port: 443 },
  ]);
});

test('flows with no columns at all get a finite score and no host', async () => {
  expect(await scoreRows([createEmptyBatch(1)])).toMatchObject([
    { verdict: 'benign', score: 0.001, host: null, reasons: [] },
  ]);
});
