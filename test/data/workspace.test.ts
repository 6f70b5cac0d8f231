import { expect, test } from 'vitest';
import { rescoreSources } from '../../main/features/scoring/rescore.ts';
import { importFiles } from '../../main/features/sources/import-files.ts';
import { getResourcePath } from '../../main/platform/paths.ts';
import { MATCH_ALL } from '../../main/shared/query/tree.ts';
import { listSources } from '../../main/storage/sources.ts';
import { getRealDataPath } from '../support/real-data.ts';
import { scanRows } from '../support/scan.ts';
import { openTempWorkspace } from '../support/workspace.ts';

const FIELDS = ['src_ip', 'dst_port', 'bytes', 'verdict', 'score', 'service', 'category', 'host'];
const pickFields = (rows: Record<string, unknown>[]) => rows.map((row) => FIELDS.map((field) => row[field] ?? null));

test.each([getResourcePath('sample/office.pcap.gz'), getRealDataPath('captures/labelled/tor/tor.pcap')])(
  'a scan, an import and a rescore from the stored columns give every flow the same verdict: %s',
  async (file) => {
    const workspace = openTempWorkspace();
    const sort = { field: 'id', descending: false };
    const readStoredRows = async () =>
      (await workspace.flows.rows({ where: MATCH_ALL, fields: [...FIELDS, 'reasons'], sort, limit: 10_000 })).rows;
    await importFiles(workspace, [file]);
    const imported = await readStoredRows();
    expect(imported.map((row) => row.verdict)).toContain('tor');
    expect(pickFields(imported)).toEqual(pickFields(await scanRows(file)));
    await rescoreSources(workspace, [listSources(workspace.db)[0].id]);
    expect(await readStoredRows()).toEqual(imported);
  },
);
