import { Stack, styled } from '@mui/material';
import { type ReactNode, useEffect, useState } from 'react';
import { requireStoredField } from '../../../main/shared/query/fields.ts';

const ROW_HEIGHT = 28;

/** Uses plain cells, because a thousand themed cells render slowly. */
const Table = styled('table')(({ theme: { palette } }) => ({
  width: '100%',
  borderSpacing: 0,
  fontSize: 12.5,
  fontVariantNumeric: 'tabular-nums',
  'th, td': {
    height: ROW_HEIGHT,
    maxWidth: 'clamp(164px, 12vw, 340px)',
    padding: '0 7px',
    whiteSpace: 'nowrap',
    textAlign: 'left',
    borderBottom: `1px solid ${palette.divider}`,
  },
  'tr > :first-child': { paddingLeft: 12 },
  '.amount': { textAlign: 'right' },
  'thead th, thead td': {
    position: 'sticky',
    top: 0,
    zIndex: 1,
    fontSize: 11.5,
    fontWeight: 500,
    color: palette.text.secondary,
    background: palette.background.default,
  },
  'tbody tr': { cursor: 'pointer', scrollMarginTop: 30 },
  'tbody tr:hover': { background: palette.action.hover },
  'tbody tr[aria-current=true]': { background: palette.action.selected },
}));

/** Returns the CSS class of a field's cells. Numeric amounts are right-aligned. */
export function getCellClassName(field: string): string | undefined {
  const { unit } = requireStoredField(field);
  return unit && unit !== 'epoch-us' ? 'amount' : undefined;
}

interface ResultTableProps {
  label: string;
  /** Shown above the table, on the right. */
  status: ReactNode;
  head: ReactNode;
  /** The table scrolls to the top when this changes. */
  pageKey?: string;
  /** One element for each row. */
  children: ReactNode[] | undefined;
}

/** Renders only the rows that can be visible, until the first scroll. */
function ScrollingTable({ label, head, children: rows = [] }: Omit<ResultTableProps, 'status'>): ReactNode {
  const [hasScrolled, setHasScrolled] = useState(false);
  const renderedCount = hasScrolled ? rows.length : Math.min(rows.length, Math.ceil(window.innerHeight / ROW_HEIGHT));
  useEffect(() => {
    const renderAll = (): void => setHasScrolled(true);
    window.addEventListener('resize', renderAll);
    return () => window.removeEventListener('resize', renderAll);
  }, []);
  return (
    <div tabIndex={0} style={{ flex: 1, overflow: 'auto' }} onScroll={() => setHasScrolled(true)}>
      <Table
        aria-label={label}
        aria-rowcount={rows.length + 1}
        style={{ marginBottom: (rows.length - renderedCount) * ROW_HEIGHT }}
      >
        <thead>
          <tr>{head}</tr>
        </thead>
        <tbody>{rows.slice(0, renderedCount)}</tbody>
      </Table>
    </div>
  );
}

export function ResultTable({ label, status, head, pageKey, children }: ResultTableProps): ReactNode {
  return (
    <Stack sx={{ flex: 1, minWidth: 0 }}>
      <Stack direction="row" sx={{ alignItems: 'center', gap: 0.5, height: 38, pl: 26, pr: 0.75, flexShrink: 0 }}>
        {status}
      </Stack>
      <ScrollingTable key={pageKey} label={label} head={head}>
        {children}
      </ScrollingTable>
    </Stack>
  );
}
