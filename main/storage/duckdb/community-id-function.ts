// Community IDs are not stored, because hashing every flow would slow every import. Queries compute them.
import { COMMUNITY_ID_COLUMNS, computeCommunityId } from '../../ingest/community-id.ts';
import { openSession } from '../../ingest/parquet/duckdb.ts';

let registration: Promise<void> | undefined;

async function createFunction(): Promise<void> {
  const { DOUBLE, DuckDBScalarFunction, VARCHAR } = await import('@duckdb/node-api');
  const { chunksToBatch } = await import('../../ingest/parquet/from-vectors.ts');
  const parameterTypes = COMMUNITY_ID_COLUMNS.map((column) => (column.endsWith('_ip') ? VARCHAR : DOUBLE));
  const typeIds = parameterTypes.map(({ typeId }) => typeId);
  using session = await openSession();
  const scalarFunction = DuckDBScalarFunction.create({
    name: 'community_id',
    parameterTypes,
    returnType: VARCHAR,
    // Without it DuckDB returns NULL when any argument is NULL, as the ICMP type of a TCP flow is.
    specialHandling: true,
    mainFunction(_info, input, output) {
      const batch = chunksToBatch([input.chunk], COMMUNITY_ID_COLUMNS, typeIds);
      for (let row = 0; row < batch.length; row++) output.setItem(row, computeCommunityId(batch, row));
      output.flush();
    },
  });
  session.connection.registerScalarFunction(scalarFunction);
}

/** Defines the SQL function `community_id`, whose parameters are `COMMUNITY_ID_COLUMNS`. */
export function registerCommunityIdFunction(): Promise<void> {
  return (registration ??= createFunction());
}
