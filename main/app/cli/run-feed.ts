import { findAlerts, readAlerts } from '../../features/alerts/queue.ts';
import { getFeed } from '../../features/feeds/repository.ts';
import { type FeedOptions, runFeed } from '../../features/feeds/run-feed.ts';
import { deliverNow, Forwarder } from '../../features/forwarding/forwarder.ts';
import { VERDICT_TITLES } from '../../shared/flows/verdicts.ts';
import { getSource, type StoredSource } from '../../storage/sources.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { printIgnoredFile, printIngestStats } from './output/ingest-stats.ts';
import { printLine, printToStderr } from './output/terminal.ts';

/** Runs a feed until it ends or is interrupted, with a line for each alert that opens meanwhile. */
export async function runFeedWithOutput(workspace: Workspace, id: number, options: FeedOptions): Promise<StoredSource> {
  const { db } = workspace;
  const printedAlertIds = new Set(findAlerts(db).ids);
  const printedSkips = new Set<string>();
  const onStored = (): void => {
    const ids = findAlerts(db, { status: 'open' }).ids.filter((alert) => !printedAlertIds.has(alert));
    for (const alert of readAlerts(db, ids)) {
      printedAlertIds.add(alert.id);
      const fields = [alert.severity, VERDICT_TITLES[alert.verdict], alert.service, alert.host ?? alert.source];
      void printLine(`alert ${alert.id}: ${fields.filter(Boolean).join(', ')}`);
    }
    for (const { name, cause, code } of getFeed(db, id).skippedFiles) {
      if (!printedSkips.has(name + cause)) printIgnoredFile(name, cause, code);
      printedSkips.add(name + cause);
    }
  };
  const forwarder = new Forwarder(workspace, printToStderr);
  await runFeed(workspace, id, { ...options, onStored, onDirectoryError: printToStderr }).finally(() =>
    forwarder.close(),
  );
  const source = getSource(db, id);
  if (options.stream) return source;
  await deliverNow(workspace, printToStderr, options.signal);
  if (source.ingestStats.read > 0) printIngestStats(source.name, source.ingestStats);
  return source;
}
