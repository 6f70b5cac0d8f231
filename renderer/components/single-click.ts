import type { MouseEvent } from 'react';

/** For an action after which another item takes the button's position: a double click must not apply to that one too. */
export function ignoreRepeatedClicks(run: () => unknown): (event: MouseEvent) => void {
  return (event) => {
    if (event.detail <= 1) run();
  };
}
