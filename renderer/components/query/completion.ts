import {
  type Completion,
  type CompletionContext,
  type CompletionResult,
  startCompletion,
} from '@codemirror/autocomplete';
import { pluralize } from '../../../main/shared/format/format.ts';
import { getCompletionContext, getDefaultSuggestions } from '../../../main/shared/query/complete.ts';
import { type Field, FIELDS, requireStoredField } from '../../../main/shared/query/fields.ts';
import { printQuery, printValue } from '../../../main/shared/query/print.ts';
import { api, queryClient } from '../../bridge/api.ts';

const MAX_VALUE_COMPLETIONS = 12;

function createFieldCompletion({ name, title, unit }: Field, rank: number): Completion {
  const insert = name + (unit && unit !== 'epoch-us' ? '>' : ':');
  return {
    label: name,
    detail: title,
    boost: -Math.min(rank, 99),
    apply(view, _, from, to) {
      view.dispatch({ changes: { from, to, insert }, selection: { anchor: from + insert.length } });
      startCompletion(view);
    },
  };
}

const FIELD_COMPLETIONS = FIELDS.map(createFieldCompletion);
const createKeywordCompletion = (label: string): Completion => ({ label, apply: `${label} `, boost: 1 });

/** Returns the most frequent stored values that match the typed text. */
async function fetchValueCompletions(field: Field, typed: string): Promise<Completion[]> {
  if (field.unit || /^(id|reasons|community_id)$/.test(field.name)) return [];
  const storedField = field.name === 'port' ? 'dst_port' : (field.alternatives?.[0] ?? field.name);
  const pattern = `${field.type === 'text' ? '*' : ''}${typed.replace(/[\\*?]/g, '\\$&')}*`;
  const query = printQuery(
    field.type === 'number' ? { kind: 'exists', field: storedField } : { kind: 'like', field: storedField, pattern },
  );
  const groups = await queryClient
    .fetchQuery(api.flows.groups.queryOptions({ query, by: [storedField], measures: [], limit: MAX_VALUE_COMPLETIONS }))
    .catch(() => []);
  return groups.map(({ key: [value], flows }) => ({
    label: printValue(storedField, value ?? ''),
    detail: pluralize(flows, 'flow'),
  }));
}

export async function getCompletions({ state, pos, explicit }: CompletionContext): Promise<CompletionResult | null> {
  const expected = getCompletionContext(state.doc.toString(), pos);
  if (!expected) return null;
  const { from, typed } = expected;
  if (expected.kind === 'field') {
    const keywords = (expected.isAfterTerm ? ['AND', 'OR', 'NOT'] : ['NOT']).map(createKeywordCompletion);
    if (!typed && !explicit) return null;
    const extraFields = await queryClient.fetchQuery(api.flows.extraFields.queryOptions()).catch(() => []);
    const extraOptions = extraFields.map((name) =>
      createFieldCompletion({ ...requireStoredField(name), title: 'From a table' }, Infinity),
    );
    return { from, options: [...keywords, ...FIELD_COMPLETIONS, ...extraOptions], validFor: /^[\w.]*$/ };
  }
  const defaults = getDefaultSuggestions(expected.field).map((label) => ({ label }));
  const candidates = defaults.length > 0 ? defaults : await fetchValueCompletions(expected.field, typed);
  const options = candidates.filter(
    ({ label }) => label !== typed && label.toLowerCase().includes(typed.toLowerCase()),
  );
  return { from, options, filter: false };
}
