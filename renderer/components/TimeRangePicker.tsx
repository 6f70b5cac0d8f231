import ExpandIcon from '@mui/icons-material/ExpandMore';
import ClockIcon from '@mui/icons-material/Schedule';
import { Button, Divider, MenuItem, MenuList, Popover, Stack, TextField, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { DAY, HOUR, MINUTE } from '../../main/shared/format/format.ts';
import { getNowMicros } from '../../main/shared/format/time.ts';
import { parseTime } from '../../main/shared/query/times.ts';
import { api } from '../bridge/api.ts';
import { describeTimeRange, type TimeRange } from './time-range.ts';
import { useTimeFormatter } from './Time.tsx';

const PRESET_DURATIONS_US = {
  '15 minutes': 15 * MINUTE,
  hour: HOUR,
  '24 hours': DAY,
  '7 days': 7 * DAY,
  '30 days': 30 * DAY,
};

interface TimeRangePickerProps {
  value: TimeRange;
  onChange: (range: TimeRange) => void;
}

export function TimeRangePicker({ value, onChange }: TimeRangePickerProps): ReactNode {
  const timeFormatter = useTimeFormatter();
  const [anchor, setAnchor] = useState<HTMLElement | null>(null);
  const now = getNowMicros();
  const newestFlowTime =
    useQuery(api.flows.totals.queryOptions({ query: '*' }, { enabled: anchor !== null })).data?.last ?? now;
  // If the newest flow is over 15 minutes old, presets are relative to it, so that they work for old captures too.
  const dataEndTime = now - newestFlowTime > 15 * MINUTE ? newestFlowTime : undefined;

  function selectRange(range: TimeRange): void {
    setAnchor(null);
    onChange(range);
  }

  return (
    <>
      <Button
        aria-haspopup="true"
        startIcon={<ClockIcon />}
        endIcon={<ExpandIcon />}
        onClick={(event) => setAnchor(event.currentTarget)}
      >
        {describeTimeRange(value, timeFormatter)}
      </Button>
      <Popover
        open={anchor !== null}
        anchorEl={anchor}
        onClose={() => setAnchor(null)}
        anchorOrigin={{ vertical: 34, horizontal: 'right' }}
        transformOrigin={{ vertical: 'top', horizontal: 'right' }}
      >
        <Stack direction="row" divider={<Divider orientation="vertical" flexItem />}>
          <MenuList autoFocusItem aria-label="Time ranges" sx={{ p: 0.5, minWidth: 170 }}>
            <MenuItem onClick={() => selectRange({})}>All time</MenuItem>
            {Object.entries(PRESET_DURATIONS_US).map(([title, durationUs]) => (
              <MenuItem key={title} onClick={() => selectRange({ from: (dataEndTime ?? now) - durationUs })}>
                Last {title} {dataEndTime !== undefined && 'of data'}
              </MenuItem>
            ))}
          </MenuList>
          <CustomRangeForm value={value} onChange={selectRange} />
        </Stack>
      </Popover>
    </>
  );
}

/** Parses a time with the query language's syntax; NaN if invalid. An end that is a date includes that whole day. */
function parseRangeBound(text: string, timeZone: string, isEnd: boolean): number | undefined {
  if (!text.trim()) return undefined;
  const span = parseTime(text.trim().replace(/\s+/, 'T'), { now: getNowMicros(), timeZone });
  return (isEnd && span?.isWholeDay ? span.to : span?.from) ?? NaN;
}

function CustomRangeForm({ value, onChange }: TimeRangePickerProps): ReactNode {
  const timeFormatter = useTimeFormatter();
  const [texts, setTexts] = useState(
    [value.from, value.to].map((bound) => (bound === undefined ? '' : timeFormatter.format(bound))),
  );
  const [from, to] = texts.map((text, index) => parseRangeBound(text, timeFormatter.zone, index === 1));
  const isValid = (from ?? -Infinity) < (to ?? Infinity);
  const errorMessage = [from, to].includes(NaN)
    ? 'Write a time as 2024-03-09 14:05, or -2h.'
    : 'The start must come before the end.';
  return (
    <Stack component="form" action={() => onChange({ from, to })} sx={{ gap: 1.25, p: 1.5, width: 270 }}>
      {['From', 'To'].map((label, index) => (
        <TextField
          key={label}
          label={label}
          placeholder="YYYY-MM-DD hh:mm:ss"
          value={texts[index]}
          onChange={(event) => setTexts(texts.with(index, event.target.value))}
        />
      ))}
      <Typography variant="caption" color={isValid ? 'textSecondary' : 'error'}>
        {isValid ? `Times are in ${timeFormatter.zone}.` : errorMessage}
      </Typography>
      <Button type="submit" variant="contained" disabled={!isValid}>
        Apply
      </Button>
    </Stack>
  );
}
