import { type ReactNode, useEffect, useState } from 'react';

const DELAY_MS = 400;

/** Renders `children` after DELAY_MS, so that a loading indicator does not flicker for a fast response. */
export function Delayed({ children }: { children: ReactNode }): ReactNode {
  const [isVisible, setIsVisible] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setIsVisible(true), DELAY_MS);
    return () => clearTimeout(timer);
  }, []);
  return isVisible && children;
}
