// The keys of printed JSON are a released format, whatever the properties are called in the source.
import path from 'node:path';
import { expect, test } from 'vitest';
import { buildEcsDocument } from '../../../../main/shared/flows/ecs.ts';
import { decodeReasons, encodeReasons } from '../../../../main/shared/flows/stored-reasons.ts';
import { parseJsonLines, runNightjar } from '../../../support/command.ts';
import { createFlowTable } from '../../../support/flow-table.ts';
import { drawDirectory } from '../../../support/synthetic-images.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import { createLabelledCicRows, writeTempCsv } from '../../../support/traffic/cic-rows.ts';

const SCORE_KEYS = 'rows accuracy macro_precision macro_recall macro_f1 kappa auc mse detection classes confusion';
const RANDOM_SPLIT_KEYS = `${SCORE_KEYS} folds spread`;
const GROUP_CV_KEYS = `${RANDOM_SPLIT_KEYS} accuracy_per_group unicast_accuracy`;
const CLASS_SCORE_KEYS = 'name rows precision recall f1 kappa false_positive_rate false_negative_rate curves';

const runJson = (...args) => parseJsonLines(runNightjar([...args, '--format', 'json']).stdout)[0];
const joinKeys = (value) => Object.keys(value).join(' ');

test('train, evaluate, compare and simulate print their released keys', () => {
  const table = writeTempCsv(createLabelledCicRows(10, 1));
  const model = path.join(scratchDirectory(), 'forest.model');
  const card = runJson('train', table, '--target', 'Label', '--out', model, '--kind', 'forest', '--set', 'trees=3');
  const [stage] = card.stages;
  expect(joinKeys(card)).toBe('kind title settings seed source rows features left_out grouped_by holds_rows stages');
  expect(card.settings).toHaveProperty('feature_share');
  expect([stage, card.left_out[0], stage.classes[0], stage.importance[0]].map(joinKeys)).toEqual([
    'target classes merged unlabelled uses_host_context pools_by unseen random importance epochs',
    'reason columns',
    'name rows',
    'feature share',
  ]);
  expect([stage.unseen, stage.random].map(joinKeys)).toEqual([GROUP_CV_KEYS, RANDOM_SPLIT_KEYS]);

  const scores = runJson('evaluate', model, table);
  expect([scores, scores.classes[0], scores.detection, scores.detection.curves].map(joinKeys)).toEqual([
    `kind target ${SCORE_KEYS} category`,
    CLASS_SCORE_KEYS,
    `${CLASS_SCORE_KEYS} accuracy`,
    'auc average_precision roc precision_recall',
  ]);
  expect(joinKeys(runJson('compare', table, '--target', 'Label', '--kinds', 'tree'))).toBe(
    `kind seconds p_value split ${GROUP_CV_KEYS} random`,
  );
  expect(joinKeys(runJson('simulate', table, '--target', 'Label', '--test', table, '--budget', '10'))).toBe(
    'strategy labels accuracy macro_f1 classes_found',
  );
}, 120_000);

test('scan, query and case list print their released keys', () => {
  const table = writeTempFile('flows.csv', createFlowTable(1));
  const workspaceArgs = ['--workspace', scratchDirectory()];
  runNightjar(['import', table, ...workspaceArgs]);
  runNightjar(['case', 'create', '--title', 'Keys', ...workspaceArgs]);
  expect(joinKeys(runJson('scan', table, '--all'))).toBe(
    'start src_ip src_port dst_ip dst_port proto packets bytes community_id ' +
      'verdict score category reasons severity service host duration app server_name',
  );
  expect(joinKeys(runJson('query', '*', '--group-by', 'host', ...workspaceArgs))).toBe(
    'host count bytes packets first last',
  );
  expect(joinKeys(runJson('case', 'list', ...workspaceArgs))).toBe(
    'id title status outcome severity assignee tlp tags techniques alerts flows created updated',
  );
}, 120_000);

test('images classify prints its released keys', async () => {
  const examples = await drawDirectory(scratchDirectory(), ['discs', 'stripes'], 2, { sorted: true });
  const image = runJson('images', 'classify', examples, '--examples', examples);
  expect(joinKeys(image)).toBe('file category score known nearest');
}, 60_000);

test('a reason keeps its stored keys in score files and ECS documents', () => {
  const stored = '[{"kind":"tor-cells","basis":"observation","text":"Cells.","strength":0.9}]';
  const reasons = decodeReasons(stored);
  const flow = { start: 0, duration: null, score: null };
  expect(encodeReasons(reasons)).toBe(stored);
  expect(buildEcsDocument(flow, reasons, {}).nightjar.reasons).toEqual(JSON.parse(stored));
});
