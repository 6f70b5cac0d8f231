import SearchIcon from '@mui/icons-material/Search';
import SortIcon from '@mui/icons-material/Sort';
import { Chip, OutlinedInput, Stack } from '@mui/material';
import { type ReactNode, useRef } from 'react';
import { ALERT_ORDERS } from '../../../main/shared/api/triage.ts';
import { SEVERITIES, VERDICTS } from '../../../main/shared/flows/verdicts.ts';
import { toTitle } from '../../../main/shared/format/format.ts';
import { useCommands } from '../../components/commands.tsx';
import { MenuButton } from '../../components/forms/MenuButton.tsx';
import { SeverityIndicator } from '../../components/SeverityIndicator.tsx';
import { VerdictChip } from '../../components/VerdictChip.tsx';
import type { TriageFilter } from './use-triage-filter.ts';

interface FilterBarProps {
  filter: TriageFilter;
  onChange: (change: Partial<TriageFilter>) => void;
  text: string;
  onTextChange: (text: string) => void;
}

export function FilterBar({ filter, onChange, text, onTextChange }: FilterBarProps): ReactNode {
  const inputRef = useRef<HTMLInputElement>(null);
  useCommands('Queue', [
    { title: 'Filter alerts', keys: ['/'], run: () => setTimeout(() => inputRef.current?.select()) },
  ]);
  return (
    <Stack
      direction="row"
      sx={{
        alignItems: 'center',
        flexWrap: 'wrap',
        gap: 1,
        px: 1.5,
        py: 0.75,
        minHeight: 46,
        flexShrink: 0,
        borderBottom: 1,
        borderColor: 'divider',
      }}
    >
      <OutlinedInput
        inputRef={inputRef}
        placeholder="Host, peer or service"
        inputProps={{ 'aria-label': 'Filter alerts', maxLength: 500 }}
        startAdornment={<SearchIcon color="action" fontSize="small" sx={{ mr: 0.75 }} />}
        value={text}
        onChange={(event) => onTextChange(event.target.value)}
        onKeyDown={({ key }) => ['Enter', 'Escape', 'ArrowDown'].includes(key) && inputRef.current?.blur()}
        sx={{ flex: '1 1 160px' }}
      />
      {(filter.host ?? filter.address) && (
        <Chip
          label={filter.host ?? filter.address}
          color="primary"
          variant="outlined"
          onDelete={() => onChange({ host: undefined, address: undefined })}
          sx={{ maxWidth: 150 }}
        />
      )}
      <Facet
        title="Verdict"
        options={VERDICTS.filter((verdict) => verdict !== 'benign')}
        selected={filter.verdicts}
        renderLabel={(verdict) => <VerdictChip verdict={verdict} />}
        onChange={(verdicts) => onChange({ verdicts })}
      />
      <Facet
        title="Severity"
        options={SEVERITIES.toReversed()}
        selected={filter.severities}
        renderLabel={(severity) => <SeverityIndicator severity={severity} />}
        onChange={(severities) => onChange({ severities })}
      />
      <MenuButton
        startIcon={<SortIcon />}
        endIcon={null}
        options={ALERT_ORDERS.map((order) => ({
          label: toTitle(order),
          checked: order === filter.order,
          run: () => onChange({ order }),
        }))}
      >
        Sort
      </MenuButton>
    </Stack>
  );
}

interface FacetProps<Value> {
  title: string;
  options: Value[];
  selected: Value[];
  renderLabel: (value: Value) => ReactNode;
  onChange: (selected: Value[]) => void;
}

function Facet<Value>({ title, options, selected, renderLabel, onChange }: FacetProps<Value>): ReactNode {
  const choices = options.map((value) => ({
    label: renderLabel(value),
    checked: selected.includes(value),
    run: () => onChange(options.filter((other) => selected.includes(other) !== (other === value))),
  }));
  return (
    <MenuButton multiple options={choices} color={selected.length > 0 ? 'info' : 'primary'}>
      {selected.length > 0 ? `${title} · ${selected.length}` : title}
    </MenuButton>
  );
}
