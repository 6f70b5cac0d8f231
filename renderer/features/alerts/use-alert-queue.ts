import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useSearchParams } from 'react-router';
import type { Alert, AlertFilter } from '../../../main/features/alerts/queue.ts';
import type { AlertStatus } from '../../../main/shared/api/triage.ts';
import { api } from '../../bridge/api.ts';
import { type QueueView, useSaveView } from './saved-view.ts';

const PAGE_SIZE = 200;
const SNOOZE_POLL_INTERVAL_MS = 60_000;

export interface AlertQueue {
  /** Undefined until the first response. */
  counts?: Record<AlertStatus, number>;
  /** The ids of all matching alerts. `alerts` holds those loaded so far. */
  ids: number[];
  alerts: Alert[];
  loadThrough: (index: number) => void;
  /** The alert under the cursor. */
  current?: Alert;
  cursorIndex: number;
  moveCursor: (id: number) => void;
  /** Selected alerts that still match the filter. */
  selectedIds: Set<number>;
  setSelected: (ids: number[], isSelected: boolean) => void;
  /** The alerts that an action applies to: the selection, or else the current alert. */
  targetIds: number[];
}

export function useAlertQueue(filter: AlertFilter, initialView?: QueueView): AlertQueue {
  const [params] = useSearchParams();
  const [limit, setLimit] = useState(initialView?.limit ?? PAGE_SIZE);
  const [cursor, setCursor] = useState(
    initialView?.cursor ?? { id: Number(params.get('alert')), position: 0, since: 0 },
  );
  const [storedSelection, setStoredSelection] = useState<ReadonlySet<number>>(initialView?.selectedIds ?? new Set());
  useSaveView({ text: filter.text ?? '', limit, cursor, selectedIds: storedSelection });
  const { data, dataUpdatedAt, isPlaceholderData } = useQuery(
    api.alerts.list.queryOptions(
      { ...filter, limit },
      { placeholderData: keepPreviousData, refetchInterval: SNOOZE_POLL_INTERVAL_MS, throwOnError: true },
    ),
  );
  const { ids = [], alerts = [], counts } = data ?? {};

  // The cursor follows its alert when others are inserted above it, and keeps its index when the alert is removed.
  const foundIndex = ids.indexOf(cursor.id);
  const cursorIndex = foundIndex >= 0 ? foundIndex : Math.max(0, Math.min(cursor.position, ids.length - 1));
  const current = alerts.at(cursorIndex);
  const isCursorStale = foundIndex < 0 ? dataUpdatedAt > cursor.since : foundIndex !== cursor.position;
  if (current && !isPlaceholderData && isCursorStale)
    setCursor({ id: current.id, position: cursorIndex, since: dataUpdatedAt });

  const selectedIds = new Set(ids.filter((id) => storedSelection.has(id)));
  return {
    counts,
    ids,
    alerts,
    loadThrough: (index) =>
      setLimit((currentLimit) => Math.max(currentLimit, Math.ceil((index + PAGE_SIZE / 4) / PAGE_SIZE) * PAGE_SIZE)),
    current,
    cursorIndex,
    moveCursor: (id) => setCursor({ id, position: cursorIndex, since: Date.now() }),
    selectedIds,
    setSelected(changedIds, isSelected) {
      const nextSelection = new Set(selectedIds);
      for (const id of changedIds) nextSelection[isSelected ? 'add' : 'delete'](id);
      setStoredSelection(nextSelection);
    },
    targetIds:
      selectedIds.size > 0 ? [...selectedIds] : ids.slice(cursorIndex, current ? cursorIndex + 1 : cursorIndex),
  };
}
