import type { ForwardingState } from '../../../main/features/forwarding/settings.ts';
import { formatCount } from '../../../main/shared/format/format.ts';

/** Returns "Up to date" only if no alert is waiting or refused. */
export function formatQueueState({ paused, errorMessage, waiting, refused }: ForwardingState): string {
  if (paused) return 'Paused';
  if (errorMessage) return 'Receiver down';
  if (waiting > 0) return 'Sending';
  return refused > 0 ? `${formatCount(refused)} refused` : 'Up to date';
}
