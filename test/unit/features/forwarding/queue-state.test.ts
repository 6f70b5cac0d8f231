import { expect, test } from 'vitest';
import type { ForwardingState } from '../../../../main/features/forwarding/settings.ts';
import { formatQueueState } from '../../../../renderer/features/forwarding/queue-state.ts';

test('the forwarding queue is up to date only without refused alerts', () => {
  const idle = { paused: false, errorMessage: null, waiting: 0, refused: 0 } as ForwardingState;
  expect(formatQueueState(idle)).toBe('Up to date');
  expect(formatQueueState({ ...idle, refused: 2 })).toBe('2 refused');
});
