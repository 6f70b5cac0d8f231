import { useEffect, useState } from 'react';
import { NavigationType, useLocation, useNavigationType } from 'react-router';

/** The state of the Triage screen that is not in its URL. */
export interface QueueView {
  text: string;
  limit: number;
  cursor: { id: number; position: number; since: number };
  selectedIds: ReadonlySet<number>;
}

interface SavedView {
  /** The query string, which holds the rest of the filter. */
  search: string;
  view: QueueView;
}

const viewsBySearch = new Map<string, SavedView>();
const latest: { saved?: SavedView } = {};

/**
 * Returns the view to restore on mount: that of the history entry after Back or Forward, and the latest one after a
 * link with no query string. A link with a query string starts a new view.
 */
export function useSavedView(): SavedView | undefined {
  const { search } = useLocation();
  const navigationType = useNavigationType();
  const [saved] = useState(() => {
    if (navigationType === NavigationType.Pop) return viewsBySearch.get(search);
    return search === '' ? latest.saved : undefined;
  });
  return saved;
}

export function useSaveView(view: QueueView): void {
  const { search } = useLocation();
  useEffect(() => {
    latest.saved = { search, view };
    viewsBySearch.set(search, latest.saved);
  }, [search, view]);
}
