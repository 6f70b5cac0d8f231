import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Outputs } from '../bridge/api.ts';

const POLL_INTERVAL_MS = 15_000;

/** Polls, because a cluster pushes no change events. The data is null for a local workspace. */
export function useClusterStatus(): UseQueryResult<Outputs['cluster']['status'], { message: string }> {
  return useQuery(
    api.cluster.status.queryOptions(undefined, {
      refetchInterval: ({ state }) => (state.data === null ? false : POLL_INTERVAL_MS),
    }),
  );
}
