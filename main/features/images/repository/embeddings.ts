import type { Database } from '../../../storage/database.ts';

export type ImageView = 'whole' | 'close-up';

/** The cached embeddings of one embedder. */
export interface EmbeddingCache {
  has(id: number, view: ImageView): boolean;
  get(id: number, view: ImageView): Float32Array;
  put(id: number, view: ImageView, vector: Float32Array): void;
}

/** Projections are unit vectors, quantised to int8 with this scale. */
const QUANTISATION_SCALE = 127;

export function createEmbeddingCache(db: Database, embedderKey: string): EmbeddingCache {
  const fromClause = 'FROM image_embeddings WHERE image_id = ? AND embedder = ? AND view = ?';
  const selectExists = db.prepare(`SELECT 1 ${fromClause}`);
  const selectVector = db.prepare(`SELECT vector ${fromClause}`).pluck();
  const upsertVector = db.prepare('REPLACE INTO image_embeddings SELECT id, ?, ?, ? FROM images WHERE id = ?');
  return {
    has: (id, view) => selectExists.get(id, embedderKey, view) !== undefined,
    get: (id, view) => new Float32Array(new Uint8Array(selectVector.get(id, embedderKey, view) as Buffer).buffer),
    put: (id, view, vector) => void upsertVector.run(embedderKey, view, Buffer.from(vector.slice().buffer), id),
  };
}

/** Must be called inside a transaction. */
export function writeProjections(db: Database, ids: number[], projections: Float32Array[]): void {
  db.exec('DELETE FROM image_places');
  const insert = db.prepare('INSERT INTO image_places SELECT id, ? FROM images WHERE id = ?');
  ids.forEach((id, index) => {
    const bytes = new Int8Array(projections[index].map((value) => Math.round(QUANTISATION_SCALE * value)));
    insert.run(Buffer.from(bytes.buffer), id);
  });
}

/** Returns each image's projection from the last classification. The dot product of two is their similarity. */
export function readProjections(db: Database): Map<number, Float32Array> {
  const rows = db.prepare<[], [number, Buffer]>(
    'SELECT id, place FROM sortable_images JOIN image_places ON image_id = id',
  );
  const decodeProjection = (bytes: Buffer): Float32Array =>
    new Float32Array(new Int8Array(bytes.buffer, bytes.byteOffset, bytes.length)).map(
      (value) => value / QUANTISATION_SCALE,
    );
  return new Map(
    rows
      .raw()
      .all()
      .map(([id, bytes]) => [id, decodeProjection(bytes)]),
  );
}
