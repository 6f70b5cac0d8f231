import { Alert } from '@mui/material';
import { keepPreviousData, skipToken, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import { VERDICT_TITLES } from '../../../../main/shared/flows/verdicts.ts';
import { pluralize } from '../../../../main/shared/format/format.ts';
import { api, type Inputs } from '../../../bridge/api.ts';

const DEBOUNCE_MS = 250;

function useDebouncedText(text: string): string {
  const [debounced, setDebounced] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setDebounced(text), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return debounced;
}

/** Previews what a suppression would hide. `isReady` is true only if the preview matches the current `input`. */
export function useSuppressionPreview(input: Inputs['suppressions']['preview'] | null): {
  isReady: boolean;
  preview: ReactNode;
} {
  const inputJson = JSON.stringify(input);
  const debounced = useDebouncedText(inputJson);
  const { data, error, isPlaceholderData } = useQuery(
    api.suppressions.preview.queryOptions((JSON.parse(debounced) as typeof input) ?? skipToken, {
      placeholderData: keepPreviousData,
    }),
  );
  if (!input) return { isReady: false, preview: null };
  if (error) return { isReady: false, preview: <Alert severity="error">{error.message}</Alert> };
  const verdicts = data?.verdicts.map((verdict) => VERDICT_TITLES[verdict]).join(', ');
  const text = data?.flows
    ? `Hides ${pluralize(data.flows, 'flagged flow')} in ${pluralize(data.alerts, 'alert')} on ${pluralize(data.hosts, 'host')} (${verdicts}), and any more that come.`
    : 'Matches nothing in the queue now. It will apply to flows that come later.';
  return {
    isReady: data !== undefined && !isPlaceholderData && debounced === inputJson,
    preview: (
      <Alert severity="info" role="status">
        {data ? text : 'Counting…'}
      </Alert>
    ),
  };
}
