import { createContext, use } from 'react';
import { useNavigate } from 'react-router';
import { findField } from '../../../main/shared/query/fields.ts';
import { appendTerm, printEqualityTerm } from '../../../main/shared/query/print.ts';
import type { CellValue } from '../../../main/storage/flow-store.ts';
import { createAddObservableRequest, useCaseDialog } from '../cases/case-requests.tsx';
import { createHuntLink, createLink, type TimeRange } from '../time-range.ts';
import { createErrorToast, useToast } from '../toasts.tsx';

/** The query and time range of the flows that a screen shows. */
export interface Search extends TimeRange {
  query: string;
}

/** The search that Include and Exclude refine. `onRefine` applies the new query in place; by default Hunt opens. */
export const SearchContext = createContext<{ search: Search; onRefine?: (query: string) => void }>({
  search: { query: '' },
});

export function createHostLink(address: string, range: TimeRange = {}): string {
  return createLink(`/hosts/${encodeURIComponent(address)}`, {}, range);
}

/** Returns the menu actions for a field value. */
export function useValueActions(field: string, value: CellValue, text: string): { title: string; run: () => void }[] {
  const navigate = useNavigate();
  const showToast = useToast();
  const openCaseDialog = useCaseDialog();
  const { search, onRefine = (query: string) => navigate(createHuntLink(query, search)) } = use(SearchContext);
  const isAddress = findField(field)?.type === 'address' && typeof value === 'string';
  const copyText = (): void =>
    void navigator.clipboard.writeText(text).then(
      () => showToast({ message: `Copied ${text}` }),
      (error) => showToast(createErrorToast(error)),
    );
  return [
    { title: 'Include', run: () => onRefine(appendTerm(search.query, printEqualityTerm(field, value))) },
    {
      title: 'Exclude',
      run: () => onRefine(appendTerm(search.query, printEqualityTerm(field, value, { exclude: true }))),
    },
    {
      title: 'Hunt in all flows',
      run: () => navigate(createHuntLink(printEqualityTerm(isAddress ? 'ip' : field, value))),
    },
    ...(isAddress ? [{ title: 'Open host page', run: () => navigate(createHostLink(value, search)) }] : []),
    ...(value === null
      ? []
      : [
          { title: 'Add to a case…', run: () => openCaseDialog(createAddObservableRequest(field, value)) },
          { title: 'Copy', run: copyText },
        ]),
  ];
}
