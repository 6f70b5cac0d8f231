import { Autocomplete, TextField } from '@mui/material';
import type { ReactNode } from 'react';

/** ICU lists these zones under the names that they had before the IANA database renamed them. */
const CURRENT_NAMES: Partial<Record<string, string>> = {
  'Africa/Asmera': 'Africa/Asmara',
  'America/Buenos_Aires': 'America/Argentina/Buenos_Aires',
  'America/Coral_Harbour': 'America/Atikokan',
  'America/Godthab': 'America/Nuuk',
  'Asia/Calcutta': 'Asia/Kolkata',
  'Asia/Katmandu': 'Asia/Kathmandu',
  'Asia/Rangoon': 'Asia/Yangon',
  'Asia/Saigon': 'Asia/Ho_Chi_Minh',
  'Atlantic/Faeroe': 'Atlantic/Faroe',
  'Europe/Kiev': 'Europe/Kyiv',
  'Pacific/Enderbury': 'Pacific/Kanton',
  'Pacific/Ponape': 'Pacific/Pohnpei',
  'Pacific/Truk': 'Pacific/Chuuk',
};

/** UTC, then every zone by its current name and by any former one. */
function listTimeZones(): string[] {
  const zones = Intl.supportedValuesOf('timeZone').flatMap((zone) => [zone, CURRENT_NAMES[zone] ?? zone]);
  return [...new Set(['UTC', ...zones.sort()])];
}

const TIME_ZONES = listTimeZones();

interface TimeZoneFieldProps {
  label: string;
  helperText?: string;
  value: string;
  onChange: (zone: string) => void;
}

export function TimeZoneField({ label, helperText, value, onChange }: TimeZoneFieldProps): ReactNode {
  return (
    <Autocomplete
      disableClearable
      autoHighlight
      options={TIME_ZONES.includes(value) ? TIME_ZONES : [value, ...TIME_ZONES]}
      value={value}
      onChange={(_, zone) => onChange(zone)}
      renderInput={(params) => <TextField {...params} label={label} helperText={helperText} />}
      sx={{ minWidth: 220 }}
    />
  );
}
