import type { FeedPart } from '../../ingest/live/feed-buffer.ts';
import { getNumber } from '../../shared/flows/batch.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import type { Database } from '../../storage/database.ts';
import { findSegment, type Segment } from '../../storage/segments.ts';
import type { Amendment } from './pages.ts';

interface KeyedFlow {
  id: number;
  packets: number | null;
}

export interface IdAssignment {
  /** In the order to apply them. New flows have provisional negative ids, from -1. */
  amendments: Amendment[];
  addedCount: number;
  keys: Map<string, KeyedFlow>;
}

/** Maps a feed's record keys to stored flow ids. */
export class FeedKeys {
  readonly find: (key: string) => KeyedFlow | undefined;
  readonly #db: Database;
  readonly #feedId: number;

  constructor(db: Database, feedId: number) {
    this.#db = db;
    this.#feedId = feedId;
    const find = db.prepare<[number, string], KeyedFlow>(
      'SELECT flow_id AS id, packets FROM feed_keys WHERE feed_id = ? AND key = ?',
    );
    this.find = (key) => find.get(feedId, key);
  }

  /** Separates new rows from updates of stored flows, and drops rows that change nothing. */
  assignIds(parts: FeedPart[], segments: Segment[]): IdAssignment {
    const assignment: IdAssignment = { amendments: [], addedCount: 0, keys: new Map() };
    const findStored = (key: string): KeyedFlow | undefined => {
      const known = this.find(key);
      // Retention may have deleted it.
      return known && findSegment(segments, known.id) && known;
    };
    for (const { batch, isPartial, keys } of parts) {
      const amendment: Amendment = { batch, partial: isPartial, rows: [], ids: [] };
      // Records of one batch that share a key are separate flows, as they are in an import.
      const usedIds = new Set<number>();
      for (let row = 0; row < batch.length; row++) {
        const key = keys?.[row];
        const packets = getNumber(batch.numbers.packets, row);
        const known = key ? (assignment.keys.get(key) ?? findStored(key)) : undefined;
        if (known && !isPartial && packets !== null && known.packets === packets) continue;
        const id = known && !usedIds.has(known.id) ? known.id : -++assignment.addedCount;
        if (key) assignment.keys.set(key, { id, packets });
        if (key) usedIds.add(id);
        amendment.rows.push(row);
        amendment.ids.push(id);
      }
      assignment.amendments.push(amendment);
    }
    return assignment;
  }

  save(keys: IdAssignment['keys'], resolveId: (id: number) => number): void {
    const save = this.#db.prepare('REPLACE INTO feed_keys VALUES (?, ?, ?, ?, ?)');
    const now = getNowMicros();
    for (const [key, { id, packets }] of keys) save.run(this.#feedId, key, resolveId(id), packets, now);
  }

  deleteOlderThan(time: number): void {
    this.#db.prepare('DELETE FROM feed_keys WHERE feed_id = ? AND told_at < ?').run(this.#feedId, time);
  }
}
