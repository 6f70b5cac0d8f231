import { useState } from 'react';
import { useSearchParams } from 'react-router';
import { findField } from '../../../main/shared/query/fields.ts';
import { client } from '../../bridge/api.ts';
import type { Search } from '../../components/query/value-actions.ts';
import { type TimeRange, useTimeRange } from '../../components/time-range.ts';
import { createErrorToast, useToast } from '../../components/toasts.tsx';

/** The Hunt screen's state. It is stored in the URL, so that links and Back preserve it. */
export interface HuntState {
  search: Search;
  groupBy: string[];
  runQuery(query: string, groupBy?: string[], range?: TimeRange): void;
  setGroupBy(fields: string[]): void;
  setRange(range: TimeRange): void;
}

function parseFieldNames(text: string | null): string[] {
  return (text ?? '').split(',').filter((name) => findField(name)?.name === name && !findField(name)?.alternatives);
}

export function useHunt(): HuntState {
  const [params, setParams] = useSearchParams();
  const [range, setRange] = useTimeRange();
  const toast = useToast();
  const query = params.get('q') ?? '';
  const groupBy = parseFieldNames(params.get('by'));

  function updateParams(changes: { q?: string; by?: string; from?: string; to?: string }): void {
    // Read the URL directly, because `params` is stale until the previous change has rendered.
    const currentParams = new URLSearchParams(location.hash.split('?')[1]);
    const nextParams = new URLSearchParams(currentParams);
    for (const [name, value] of Object.entries(changes)) {
      if (value) nextParams.set(name, value);
      else nextParams.delete(name);
    }
    if (String(nextParams) !== String(currentParams)) setParams(nextParams);
  }

  function runQuery(text: string, by?: string[], newRange?: TimeRange): void {
    updateParams({
      q: text,
      ...(by && { by: by.join() }),
      ...(newRange && { from: newRange.from?.toString(), to: newRange.to?.toString() }),
    });
    if (text) client.queries.remember.mutate({ query: text }).catch((error) => toast(createErrorToast(error)));
  }

  return {
    search: { query, ...range },
    groupBy,
    runQuery,
    setGroupBy: (by) => updateParams({ by: by.join() }),
    setRange,
  };
}

/** A list of fields that persists in `localStorage` under `storageKey`. */
export function useStoredFields(storageKey: string, defaultFields: string[]): [string[], (fields: string[]) => void] {
  const [storedFields, setStoredFields] = useState(() => parseFieldNames(localStorage.getItem(storageKey)));
  return [
    storedFields.length > 0 ? storedFields : defaultFields,
    (fields) => {
      localStorage.setItem(storageKey, fields.join());
      setStoredFields(fields);
    },
  ];
}
