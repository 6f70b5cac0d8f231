import RepeatIcon from '@mui/icons-material/Replay';
import { alpha, Box, Checkbox, styled, Tooltip } from '@mui/material';
import { useVirtualizer } from '@tanstack/react-virtual';
import { type MouseEvent, type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
import type { Alert } from '../../../main/features/alerts/queue.ts';
import { RESOLUTION_TITLES } from '../../../main/shared/api/triage.ts';
import { formatBytes, formatCount } from '../../../main/shared/format/format.ts';
import { Mono } from '../../components/Mono.tsx';
import { SeverityIndicator } from '../../components/SeverityIndicator.tsx';
import { Time } from '../../components/Time.tsx';
import { VerdictChip } from '../../components/VerdictChip.tsx';
import type { AlertQueue } from './use-alert-queue.ts';

const ROW_HEIGHT = 34;

interface Column {
  title: string;
  renderCell: (alert: Alert) => ReactNode;
  /** Columns of class `narrow`, `medium`, `wide` or `widest` are shown only from that container width. */
  className?: string;
}

const COLUMNS: Column[] = [
  { title: 'Severity', renderCell: ({ severity }) => <SeverityIndicator severity={severity} /> },
  { title: 'Verdict', renderCell: ({ verdict }) => <VerdictChip verdict={verdict} /> },
  { title: 'Host', renderCell: (alert) => <HostCell alert={alert} /> },
  {
    title: 'Service',
    className: 'narrow',
    renderCell: ({ service, resolution }) =>
      resolution ? `${RESOLUTION_TITLES[resolution]} · ${service ?? '–'}` : (service ?? '–'),
  },
  {
    title: 'Peer',
    className: 'wide quiet',
    renderCell: ({ peer, peers }) => <Mono>{peers > 1 ? `${formatCount(peers)} peers` : (peer ?? '–')}</Mono>,
  },
  { title: 'Flows', className: 'wide number', renderCell: ({ flows }) => formatCount(flows) },
  { title: 'Bytes', className: 'widest number quiet', renderCell: ({ bytes }) => formatBytes(bytes) },
  {
    title: 'First seen',
    className: 'widest number quiet',
    renderCell: ({ firstSeen }) => <Time timeUs={firstSeen} precision="minute" />,
  },
  {
    title: 'Last seen',
    className: 'medium number quiet',
    renderCell: ({ lastSeen }) => <Time timeUs={lastSeen} precision="minute" />,
  },
];

const GridRow = styled('div')(({ theme: { palette } }) => ({
  display: 'grid',
  gridTemplateColumns: '24px 72px 68px 1fr',
  alignItems: 'center',
  columnGap: 8,
  height: ROW_HEIGHT,
  padding: '0 12px',
  borderBottom: `1px solid ${alpha(palette.divider, 0.6)}`,
  fontSize: 12.5,
  userSelect: 'none',
  '& > *': { overflow: 'hidden', textOverflow: 'ellipsis', whiteSpace: 'nowrap' },
  '.narrow, .medium, .wide, .widest': { display: 'none' },
  '.number': { textAlign: 'right' },
  '.quiet, [role=columnheader]': { color: palette.text.secondary },
  '[role=columnheader]': { fontSize: 11.5, fontWeight: 500 },
  '&[aria-selected]:hover, &[aria-selected=true]': { background: palette.action.hover },
  '&&[aria-current=true]': { background: palette.action.selected, boxShadow: `inset 2px 0 ${palette.primary.main}` },
  '@container (min-width: 420px)': {
    gridTemplateColumns: '24px 72px 68px minmax(112px, 1.15fr) 1fr',
    '.narrow': { display: 'block' },
  },
  '@container (min-width: 540px)': {
    gridTemplateColumns: '24px 72px 68px minmax(112px, 1.15fr) 1fr 128px',
    '.medium': { display: 'block' },
  },
  '@container (min-width: 740px)': {
    gridTemplateColumns: '24px 72px 68px 1.15fr 1fr 1fr 48px 128px',
    '.wide': { display: 'block' },
  },
  '@container (min-width: 960px)': {
    gridTemplateColumns: '24px 72px 68px 1.15fr 1fr 1fr 48px 64px 128px 128px',
    '.widest': { display: 'block' },
  },
}));

function HostCell({ alert: { host, source, closedBefore, resolution } }: { alert: Alert }): ReactNode {
  if (host === null)
    return (
      <span className="quiet" title={`${source} has no addresses`}>
        No addresses · {source}
      </span>
    );
  return (
    <>
      <Mono title={host}>{host}</Mono>
      {closedBefore && !resolution && (
        <Tooltip title={`Recurred after being closed as ${RESOLUTION_TITLES[closedBefore].toLowerCase()}`}>
          <RepeatIcon color="warning" sx={{ fontSize: 14, ml: 0.5, verticalAlign: 'middle' }} />
        </Tooltip>
      )}
    </>
  );
}

export function AlertList({ queue }: { queue: AlertQueue }): ReactNode {
  const { ids, alerts, cursorIndex, selectedIds, setSelected, moveCursor } = queue;
  const scrollRef = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: ids.length,
    getScrollElement: () => scrollRef.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: ROW_HEIGHT,
    scrollPaddingStart: ROW_HEIGHT,
    overscan: 6,
  });
  const visibleRows = virtualizer.getVirtualItems();
  const lastVisibleIndex = visibleRows.at(-1)?.index ?? 0;
  const loadThrough = useEffectEvent(queue.loadThrough);
  useEffect(() => loadThrough(lastVisibleIndex), [lastVisibleIndex]);
  useEffect(() => virtualizer.scrollToIndex(cursorIndex), [virtualizer, cursorIndex]);

  function handleRowClick(event: MouseEvent, index: number): void {
    if (event.shiftKey) setSelected(ids.slice(Math.min(index, cursorIndex), Math.max(index, cursorIndex) + 1), true);
    else if (event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement)
      setSelected([ids[index]], !selectedIds.has(ids[index]));
    moveCursor(ids[index]);
  }

  return (
    <Box
      ref={scrollRef}
      role="grid"
      aria-label="Alerts"
      aria-multiselectable
      aria-rowcount={ids.length + 1}
      aria-activedescendant={queue.current && `alert-${queue.current.id}`}
      tabIndex={0}
      sx={{
        flex: 1,
        overflow: 'auto',
        containerType: 'inline-size',
        '&:focus-visible': {
          outline: 0,
          '[aria-current=true]': { outline: '1px solid', outlineColor: 'primary.main', outlineOffset: -1 },
        },
      }}
    >
      <div style={{ position: 'relative', height: virtualizer.getTotalSize() }}>
        <GridRow role="row" sx={{ position: 'sticky', top: 0, zIndex: 2, bgcolor: 'background.default' }}>
          <div role="columnheader">
            <Checkbox
              checked={selectedIds.size === ids.length}
              indeterminate={selectedIds.size > 0 && selectedIds.size < ids.length}
              onChange={() => setSelected(ids, selectedIds.size === 0)}
              slotProps={{ input: { 'aria-label': 'Select all' } }}
            />
          </div>
          {COLUMNS.map(({ title, className }) => (
            <div key={title} role="columnheader" className={className}>
              {title}
            </div>
          ))}
        </GridRow>
        {visibleRows
          .filter(({ index }) => index < alerts.length)
          .map(({ index, start }) => (
            <GridRow
              key={ids[index]}
              id={`alert-${ids[index]}`}
              role="row"
              aria-rowindex={index + 2}
              aria-selected={selectedIds.has(ids[index])}
              aria-current={index === cursorIndex}
              onClick={(event) => handleRowClick(event, index)}
              style={{ position: 'absolute', top: start, width: '100%' }}
            >
              <div role="gridcell">
                <Checkbox
                  checked={selectedIds.has(ids[index])}
                  slotProps={{ input: { 'aria-label': 'Select', tabIndex: -1 } }}
                />
              </div>
              {COLUMNS.map(({ title, renderCell, className }) => (
                <div key={title} role="gridcell" className={className}>
                  {renderCell(alerts[index])}
                </div>
              ))}
            </GridRow>
          ))}
      </div>
    </Box>
  );
}
