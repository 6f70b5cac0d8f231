import type { Category, Reason } from '../shared/flows/verdicts.ts';
import type { Finding } from './analyzer.ts';

/** A flow's findings. Flows with equal findings share one instance, which is fused once. */
export interface FindingSet {
  findings: readonly Finding[];
  category?: Category;
  categoryReason?: Reason;
  /** Trie edges: the sets that result from one more update, by its key. */
  next?: Map<string, FindingSet>;
}

const CHUNK_BITS = 14;
const CHUNK_MASK = (1 << CHUNK_BITS) - 1;

export class FindingStore {
  readonly #emptySet: FindingSet = { findings: [] };
  readonly #chunks: (FindingSet | undefined)[][] = [];
  readonly #keys = new WeakMap<Finding, string>();
  /** The flows with a finding, in the order of their first. */
  readonly reportedFlows: number[] = [];

  get(flow: number): FindingSet {
    return this.#chunks[flow >> CHUNK_BITS]?.[flow & CHUNK_MASK] ?? this.#emptySet;
  }

  addFinding(flow: number, finding: Finding): void {
    let key = this.#keys.get(finding);
    if (key === undefined) this.#keys.set(finding, (key = JSON.stringify(finding)));
    if (this.get(flow).findings.length === 0) this.reportedFlows.push(flow);
    this.#extend(flow, key, ({ findings, category, categoryReason }) => ({
      findings: [...findings, finding],
      category: finding.category ?? category,
      categoryReason: finding.category ? undefined : categoryReason,
    }));
  }

  /** Replaces the flow's findings of Tor, VPN, I2P and proxy use with `hint`. */
  replaceTunnelFindings(flow: number, hint: Finding): void {
    this.#extend(flow, `replace ${hint.verdict} ${hint.service}`, ({ findings }) => {
      const retained = findings.filter(({ verdict }) => verdict === 'attack' || verdict === 'benign');
      return { findings: [...retained, hint], category: retained.findLast(({ category }) => category)?.category };
    });
  }

  setCategory(flow: number, category: Category, categoryReason?: Reason): void {
    this.#extend(flow, JSON.stringify([category, categoryReason]), ({ findings }) => ({
      findings,
      category,
      categoryReason,
    }));
  }

  #extend(flow: number, key: string, createNext: (findingSet: FindingSet) => FindingSet): void {
    const findingSet = this.get(flow);
    let next = (findingSet.next ??= new Map<string, FindingSet>()).get(key);
    if (!next) findingSet.next.set(key, (next = createNext(findingSet)));
    (this.#chunks[flow >> CHUNK_BITS] ??= new Array(CHUNK_MASK + 1))[flow & CHUNK_MASK] = next;
  }
}
