import { createContext, type ReactNode, use } from 'react';
import { createTimeFormatter, type Precision, type TimeFormatter } from '../../main/shared/format/time.ts';

export const TimeFormatterContext = createContext(createTimeFormatter('UTC'));

/** Returns the formatter for the display time zone. */
export function useTimeFormatter(): TimeFormatter {
  return use(TimeFormatterContext);
}

/** Formats an epoch timestamp in the display time zone. */
export function Time({ timeUs, precision }: { timeUs: number | null | undefined; precision?: Precision }): ReactNode {
  const timeFormatter = useTimeFormatter();
  return (
    <span
      title={timeUs == null ? 'The source has no times' : `${timeFormatter.format(timeUs)} ${timeFormatter.zone}`}
      style={{ whiteSpace: 'nowrap' }}
    >
      {timeFormatter.format(timeUs, precision)}
    </span>
  );
}
