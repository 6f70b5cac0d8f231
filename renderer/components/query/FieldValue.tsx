import { ListSubheader, Menu, MenuItem, styled } from '@mui/material';
import { type MouseEvent, type ReactNode, useState } from 'react';
import type { Severity, Verdict } from '../../../main/shared/flows/verdicts.ts';
import {
  formatBytes,
  formatCount,
  formatDuration,
  formatProtocol,
  toTitle,
} from '../../../main/shared/format/format.ts';
import type { TimeFormatter } from '../../../main/shared/format/time.ts';
import { findField } from '../../../main/shared/query/fields.ts';
import { printEqualityTerm } from '../../../main/shared/query/print.ts';
import type { CellValue } from '../../../main/storage/flow-store.ts';
import { Mono } from '../Mono.tsx';
import { SeverityIndicator } from '../SeverityIndicator.tsx';
import { useTimeFormatter } from '../Time.tsx';
import { VerdictChip } from '../VerdictChip.tsx';
import { useValueActions } from './value-actions.ts';

interface FieldValueProps {
  /** A field of the query language. */
  field: string;
  value: CellValue;
  /** Removes it from the tab order, as in a long table. */
  skipTabStop?: boolean;
}

const ValueButton = styled('button')(({ theme }) => ({
  all: 'unset',
  maxWidth: '100%',
  overflow: 'hidden',
  textOverflow: 'ellipsis',
  verticalAlign: 'middle',
  unicodeBidi: 'isolate',
  display: 'inline-block',
  cursor: 'pointer',
  borderRadius: 3,
  '&:hover, &[aria-expanded=true]': { color: theme.palette.primary.main },
  '&:focus-visible': { outline: `2px solid ${theme.palette.primary.main}` },
}));

function formatFieldValue(field: string, value: CellValue, timeFormatter: TimeFormatter): string {
  if (value === null) return '–';
  if (typeof value === 'string') return field === 'category' ? toTitle(value) : value || '(empty)';
  const unit = findField(field)?.unit;
  if (unit === 'epoch-us') return timeFormatter.format(value);
  if (unit === 'us') return formatDuration(value);
  if (unit === 'bytes' || unit === 'bytes/s') return formatBytes(value) + unit.slice('bytes'.length);
  if (field === 'proto') return formatProtocol(value);
  return unit ? formatCount(value) : String(value);
}

function ValueContent({ field, value, text }: FieldValueProps & { text: string }): ReactNode {
  if (value === null) return text;
  if (field === 'verdict') return <VerdictChip verdict={value as Verdict} />;
  if (field === 'severity') return <SeverityIndicator severity={value as Severity} />;
  return findField(field)?.type === 'address' || /port$|^ja\d$/.test(field) ? <Mono>{text}</Mono> : text;
}

function ValueMenu({
  field,
  value,
  text,
  anchor,
  onClose,
}: FieldValueProps & { text: string; anchor: HTMLElement; onClose: () => void }): ReactNode {
  const actions = useValueActions(
    field,
    value,
    /^(epoch-)?us$/.test(findField(field)?.unit ?? '') ? text : String(value),
  );
  return (
    <Menu open anchorEl={anchor} onClose={onClose} onClick={(event) => event.stopPropagation()} sx={{ mt: 0.5 }}>
      <ListSubheader
        sx={{
          maxWidth: 340,
          px: 1,
          lineHeight: '28px',
          bgcolor: 'transparent',
          overflow: 'hidden',
          textOverflow: 'ellipsis',
          whiteSpace: 'nowrap',
        }}
      >
        <Mono>{printEqualityTerm(field, value)}</Mono>
      </ListSubheader>
      {actions.map(({ title, run }) => (
        <MenuItem key={title} onClick={() => [onClose(), run()]}>
          {title}
        </MenuItem>
      ))}
    </Menu>
  );
}

/** Shows a formatted field value with a menu of actions: include, exclude, hunt, copy. */
export function FieldValue({ field, value, skipTabStop = false }: FieldValueProps): ReactNode {
  const [anchor, setAnchor] = useState<HTMLElement | null>(null);
  const text = formatFieldValue(field, value, useTimeFormatter());

  function openMenu(event: MouseEvent<HTMLElement>): void {
    event.preventDefault();
    event.stopPropagation();
    setAnchor(event.currentTarget);
  }

  return (
    <>
      <ValueButton
        type="button"
        aria-haspopup="menu"
        aria-expanded={anchor !== null}
        tabIndex={skipTabStop ? -1 : 0}
        title={text.length > 19 ? text : undefined}
        onClick={openMenu}
        onContextMenu={openMenu}
      >
        <ValueContent field={field} value={value} text={text} />
      </ValueButton>
      {anchor && <ValueMenu field={field} value={value} text={text} anchor={anchor} onClose={() => setAnchor(null)} />}
    </>
  );
}
