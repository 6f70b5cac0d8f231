import type { Mapping } from '../../ingest/tables/mapping.ts';
import { type MappingPreview, previewMapping, previewTable, type TablePreview } from '../../ingest/tables/preview.ts';

export interface PreviewInput {
  path: string;
  mapping?: Mapping;
}

/** The first rows of a table, and the result of applying a mapping to them. */
export async function runPreviewTableJob({
  path,
  mapping,
}: PreviewInput): Promise<{ table: TablePreview; mapped?: MappingPreview }> {
  return { table: await previewTable(path), mapped: mapping && (await previewMapping(path, mapping)) };
}
