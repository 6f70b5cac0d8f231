import { QueryClient, skipToken, useQuery, type UseQueryOptions } from '@tanstack/react-query';
import { createTRPCClient, TRPCClientError, type TRPCLink } from '@trpc/client';
import { observable } from '@trpc/server/observable';
import { createTRPCOptionsProxy, type DecorateMutationProcedure, type ResolverDef } from '@trpc/tanstack-react-query';
import type { Call } from '../../main/app/messages.ts';
import type { AppRouter } from '../../main/app/router.ts';
import type { JobStatus } from '../../main/platform/jobs/runner.ts';
import { openApiConnection } from './api-connection.ts';

export type { Inputs, Outputs } from '../../main/app/router.ts';

// The workspace is local and pushes change events, so queries need no network status check, retry or polling.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { networkMode: 'always', retry: false, staleTime: Infinity },
    mutations: { networkMode: 'always' },
  },
});

const jobEndListeners = new Set<(job: JobStatus) => void>();
let previousJobs: JobStatus[] | undefined;

/** Calls `listener` as each job ends, before the call that started the job returns. Returns the unsubscribe function. */
export function subscribeToJobEnds(listener: (job: JobStatus) => void): () => void {
  jobEndListeners.add(listener);
  return () => void jobEndListeners.delete(listener);
}

function receiveJobs(jobs: JobStatus[]): void {
  const activeIds = new Set(previousJobs?.filter(isJobActive).map(({ id }) => id));
  previousJobs = jobs;
  queryClient.setQueryData(api.jobs.list.queryKey(), jobs);
  for (const job of jobs) {
    if (activeIds.has(job.id) && !isJobActive(job)) jobEndListeners.forEach((listener) => listener(job));
  }
}

const sendCall = openApiConnection({
  onChanged: () => void queryClient.invalidateQueries(),
  onJobs: receiveJobs,
});

const link: TRPCLink<AppRouter> =
  () =>
  ({ op }) =>
    observable((observer) => {
      sendCall(op as Call).then(
        (data) => {
          observer.next({ result: { data } });
          observer.complete();
        },
        (error: Error) => observer.error(TRPCClientError.from(error)),
      );
    });

/** For plain calls: `await client.jobs.cancel.mutate({ id })`. */
export const client = createTRPCClient<AppRouter>({ links: [link] });

/** For hooks: `useQuery(api.jobs.list.queryOptions())`. */
export const api = createTRPCOptionsProxy<AppRouter>({ client, queryClient });

/**
 * Returns `useQuery` options that run a job and cache its result like a query. The API starts jobs only in mutations.
 */
export function createJobQueryOptions<Definition extends ResolverDef>(
  procedure: DecorateMutationProcedure<Definition>,
  input: Definition['input'] | typeof skipToken,
  options: Omit<UseQueryOptions<Definition['output']>, 'queryKey'> = {},
): UseQueryOptions<Definition['output']> {
  const runJob = procedure.mutationOptions().mutationFn as (
    input: Definition['input'],
  ) => Promise<Definition['output']>;
  return {
    ...options,
    queryKey: [...procedure.mutationKey(), input],
    queryFn: input === skipToken ? skipToken : () => runJob(input),
  };
}

/** The waiting, running and recently ended jobs, oldest first. */
export function useJobs(): JobStatus[] {
  return useQuery(api.jobs.list.queryOptions()).data ?? [];
}

export function isJobActive({ state }: JobStatus): boolean {
  return state === 'running' || state === 'waiting';
}
