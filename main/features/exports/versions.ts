import { createHash } from 'node:crypto';
import type { Database } from '../../storage/database.ts';
import { type CaseRecord, MERGED_CASE_IDS } from '../cases/index.ts';

/** A SHA-1 name-based UUID (RFC 9562). */
export function createNameBasedUuid(namespace: string, name: string, version: 4 | 5 = 5): string {
  const bytes = createHash('sha1').update(namespace.replaceAll('-', ''), 'hex').update(name).digest();
  bytes[6] = (bytes[6] & 0x0f) | (version << 4);
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toString('hex', 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** Derived from the case's random UUID, so that a later export updates the objects of an earlier one. */
export function deriveCaseUuid({ uuid }: CaseRecord, key: string): string {
  return createNameBasedUuid(uuid, key, 4);
}

export type SharingFormat = 'stix' | 'misp';
export type ExportedContent = Record<string, unknown>;

/** The last exported version of a STIX object or MISP attribute that a receiver may act on. */
export interface ExportedObject {
  /** The UUID in `content`. */
  id: string;
  format: SharingFormat;
  /** Identifies what the object describes. Unlike `id`, it is the same in every case and after a revocation. */
  key: string;
  content: ExportedContent;
  isRevoked: boolean;
  /** STIX `modified` in milliseconds, or MISP `timestamp` in seconds. */
  version: number;
  /** The audit hash of the case's last change before the export. */
  changeHash: string;
}

const MICROSECONDS_PER_VERSION: Record<SharingFormat, number> = { stix: 1e3, misp: 1e6 };

/** A STIX bundle can revoke the objects of merged cases. A MISP attribute belongs to its own case's event. */
export function readExportedObjects(db: Database, caseId: number): ExportedObject[] {
  return db
    .prepare<object, Omit<ExportedObject, 'content' | 'isRevoked'> & { content: string; isRevoked: number }>(
      `SELECT id, format, key, content, is_revoked AS isRevoked, version, change_hash AS changeHash FROM exported_objects
       WHERE case_id = :id OR (format = 'stix' AND case_id IN ${MERGED_CASE_IDS}) ORDER BY rowid`,
    )
    .all({ id: caseId })
    .map((row) => ({ ...row, content: JSON.parse(row.content) as ExportedContent, isRevoked: row.isRevoked === 1 }));
}

export function saveExportedObjects(db: Database, caseId: number, objects: ExportedObject[]): void {
  const upsert = db.prepare(
    `INSERT INTO exported_objects VALUES (:id, :caseId, :format, :key, :content, :isRevoked, :version, :changeHash)
     ON CONFLICT DO UPDATE SET content = :content, is_revoked = :isRevoked, version = :version, change_hash = :changeHash
     WHERE NOT is_revoked`,
  );
  for (const object of objects)
    upsert.run({ ...object, caseId, content: JSON.stringify(object.content), isRevoked: Number(object.isRevoked) });
}

/** Assigns the ids and the version of one export, and finds the objects of earlier exports that it must revoke. */
export class ExportVersion {
  /** Greater than that of every earlier export if the case has changed, even within one clock tick. */
  readonly version: number;
  /** The objects to store once the file is written. */
  readonly objects: ExportedObject[] = [];
  readonly #record: CaseRecord;
  readonly #stamp: Pick<ExportedObject, 'format' | 'version' | 'changeHash'>;
  readonly #previous: ExportedObject[];
  readonly #revokedIds: Set<string>;

  constructor(record: CaseRecord, format: SharingFormat, previous: ExportedObject[]) {
    const lastChange = record.history.findLast(({ kind }) => kind !== 'cases.export');
    const changeHash = lastChange?.hash ?? record.uuid;
    this.version = previous.reduce(
      (version, object) => Math.max(version, object.version + Number(object.changeHash !== changeHash)),
      Math.floor(Math.max(record.createdAt, lastChange?.at ?? 0) / MICROSECONDS_PER_VERSION[format]),
    );
    this.#record = record;
    this.#stamp = { format, version: this.version, changeHash };
    this.#previous = previous;
    this.#revokedIds = new Set(previous.filter(({ isRevoked }) => isRevoked).map(({ id }) => id));
  }

  /** Revocation is permanent (STIX 2.1, section 3.6), so a key that was revoked gets a new UUID. */
  getUuid(key: string): string {
    let uuid = deriveCaseUuid(this.#record, key);
    while (this.#revokedIds.has(uuid)) uuid = deriveCaseUuid(this.#record, `successor ${uuid}`);
    return uuid;
  }

  trackObject(key: string, content: ExportedContent): void {
    this.objects.push({ ...this.#stamp, id: this.getUuid(key), key, content, isRevoked: false });
  }

  /** Call it after every `trackObject`. Earlier revocations are repeated unchanged, for receivers that missed them. */
  collectRevocations(revoke: (content: ExportedContent) => ExportedContent): ExportedContent[] {
    const activeKeys = new Set(this.objects.map(({ key }) => key));
    const revocations = this.#previous
      .filter(({ key, isRevoked }) => isRevoked || !activeKeys.has(key))
      .map((object) =>
        object.isRevoked ? object : { ...object, ...this.#stamp, content: revoke(object.content), isRevoked: true },
      );
    for (const revocation of revocations) this.objects.push(revocation);
    return revocations.map(({ content }) => content);
  }
}
