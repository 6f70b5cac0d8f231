import type { GALLERY_FILTERS } from '../../shared/api/images.ts';
import type { Database } from '../../storage/database.ts';
import { computeDotProduct } from './recognition/vectors.ts';
import { readProjections } from './repository/embeddings.ts';
import { getImageById, listImageOrigins, readPreview, type StoredImage } from './repository/images.ts';

type BuiltinFilter = (typeof GALLERY_FILTERS)[number];

/** A built-in filter, a category id, or the images most similar to the image `like`. */
export type GalleryFilter = BuiltinFilter | number | { like: number };

export interface ImageTile {
  id: number;
  name: string;
  sha256: string;
  standing: 'example' | 'sorted' | 'unknown' | 'set-aside' | 'unsorted' | 'quarantined';
  /** The labelled category, or else the predicted one. */
  category: string | null;
  score: number | null;
  /** Number of near duplicates merged into this image. */
  copies: number;
  /** A data: URL, or null for a quarantined image. */
  blurred: string | null;
}

export interface ImageDetail extends ImageTile, Pick<StoredImage, 'format' | 'size' | 'width' | 'height'> {
  origins: ReturnType<typeof listImageOrigins>;
  /** The most similar examples, which explain the prediction. */
  nearest: ImageTile[];
  /** The runner-up categories. */
  others: string[];
  folded: ImageTile[];
}

export interface ImageCategory {
  id: number;
  name: string;
  examples: number;
  images: number;
}

const MAX_SIMILAR_IMAGES = 200;

const IMAGE_STATUS_CTE = `WITH standings AS (
  SELECT images.id, images.name, sha256, folded_into, categories.id AS category_id, categories.name AS category, score,
    CASE WHEN quarantined THEN 'quarantined' WHEN images.category_id NOT NULL THEN 'example' WHEN set_aside THEN 'set-aside'
      WHEN categories.id IS NULL THEN 'unsorted' WHEN known THEN 'sorted' ELSE 'unknown' END AS standing
  FROM images LEFT JOIN image_guesses AS guesses ON image_id = images.id
  LEFT JOIN image_categories AS categories ON categories.id = coalesce(images.category_id, guesses.category_id))`;

/** A score is uncertain if it is too low to accept and too high to reject. */
const FILTER_CLAUSES: Record<BuiltinFilter, { where: string; order: string }> = {
  all: {
    where: "standing != 'quarantined'",
    order: "standing NOT IN ('example', 'sorted'), category, standing, score DESC",
  },
  uncertain: { where: "standing IN ('sorted', 'unknown') AND score BETWEEN 0.15 AND 0.7", order: 'abs(score - 0.45)' },
  unknown: { where: "standing IN ('unknown', 'set-aside')", order: 'standing DESC, score DESC' },
  quarantined: { where: "standing = 'quarantined'", order: 'id' },
};
const IN_CATEGORY_SQL = "standing IN ('example', 'sorted')";

export function encodeJpegDataUrl(jpeg: Buffer): string {
  return `data:image/jpeg;base64,${jpeg.toString('base64')}`;
}

export function summariseGallery(db: Database): { counts: Record<BuiltinFilter, number>; categories: ImageCategory[] } {
  const countColumns = Object.entries(FILTER_CLAUSES).map(
    ([name, { where }]) => `count(*) FILTER (WHERE ${where}) AS "${name}"`,
  );
  const counts = db
    .prepare(`${IMAGE_STATUS_CTE} SELECT ${countColumns.join()} FROM standings WHERE folded_into IS NULL`)
    .get();
  const categories = db.prepare<[], ImageCategory>(
    `${IMAGE_STATUS_CTE} SELECT id, name, coalesce(examples, 0) AS examples, coalesce(images, 0) AS images FROM image_categories
     LEFT JOIN (SELECT category_id, count(*) FILTER (WHERE standing = 'example') AS examples, count(*) AS images
       FROM standings WHERE ${IN_CATEGORY_SQL} AND folded_into IS NULL GROUP BY 1) ON category_id = id ORDER BY name`,
  );
  return { counts: counts as Record<BuiltinFilter, number>, categories: categories.all() };
}

function findSimilarImageIds(db: Database, id: number): number[] {
  const projections = readProjections(db);
  const queryProjection = projections.get(id);
  if (!queryProjection) return [];
  const ranked = [...projections].map(([imageId, projection]) => ({
    imageId,
    similarity: imageId === id ? Infinity : computeDotProduct(queryProjection, projection),
  }));
  return ranked
    .sort((a, b) => b.similarity - a.similarity)
    .slice(0, MAX_SIMILAR_IMAGES)
    .map(({ imageId }) => imageId);
}

/** Within a category, examples come first, then predictions by descending score. */
export function listImageIds(db: Database, filter: GalleryFilter): number[] {
  if (typeof filter === 'object') return findSimilarImageIds(db, filter.like);
  const { where, order } =
    typeof filter === 'number'
      ? { where: `${IN_CATEGORY_SQL} AND category_id = :filter`, order: 'standing, score DESC' }
      : FILTER_CLAUSES[filter];
  const sql = `${IMAGE_STATUS_CTE} SELECT id FROM standings WHERE folded_into IS NULL AND ${where} ORDER BY ${order}, id`;
  return db.prepare<object, number>(sql).pluck().all({ filter });
}

/** Returns tiles in the order of `ids`, omitting deleted images. */
export function readTiles(db: Database, ids: number[]): ImageTile[] {
  const selectTile = db.prepare<[number], Omit<ImageTile, 'blurred'>>(
    `${IMAGE_STATUS_CTE} SELECT id, name, sha256, standing, category, score,
       (SELECT count(*) FROM images WHERE folded_into = standings.id) AS copies FROM standings WHERE id = ?`,
  );
  return ids.flatMap((id) => {
    const tile = selectTile.get(id);
    const blurred = tile && readPreview(db, id, 'blurred');
    return tile ? { ...tile, blurred: blurred ? encodeJpegDataUrl(blurred) : null } : [];
  });
}

export function readImageDetail(db: Database, id: number): ImageDetail | null {
  const tile = readTiles(db, [id]).at(0);
  if (!tile) return null;
  const { format, size, width, height } = getImageById(db, id);
  const selectColumn = <Value>(sql: string): Value[] => db.prepare<[number], Value>(sql).pluck().all(id);
  const buildFromClause = (jsonColumn: string): string => `FROM image_guesses, json_each(${jsonColumn}) AS listed`;
  return {
    ...tile,
    ...{ format, size, width, height },
    origins: listImageOrigins(db, id),
    nearest: readTiles(db, selectColumn(`SELECT value ${buildFromClause('nearest')} WHERE image_id = ?`)),
    others: selectColumn(
      `SELECT name ${buildFromClause('others')} JOIN image_categories AS named ON named.id = value WHERE image_id = ? ORDER BY key`,
    ),
    folded: readTiles(db, selectColumn('SELECT id FROM images WHERE folded_into = ?')),
  };
}
