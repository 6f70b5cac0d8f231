import PreviousIcon from '@mui/icons-material/ChevronLeft';
import NextIcon from '@mui/icons-material/ChevronRight';
import { IconButton, TableSortLabel, Typography } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { memo, type ReactNode, useEffect, useRef, useState } from 'react';
import { formatCount } from '../../../main/shared/format/format.ts';
import { requireStoredField } from '../../../main/shared/query/fields.ts';
import type { FlowRow, PageKey } from '../../../main/storage/flow-store.ts';
import { api } from '../../bridge/api.ts';
import { useCommands } from '../../components/commands.tsx';
import { FieldValue } from '../../components/query/FieldValue.tsx';
import type { Search } from '../../components/query/value-actions.ts';
import { getCellClassName, ResultTable } from './ResultTable.tsx';

const PAGE_SIZE = 100;
const SHORT_TITLES: Record<string, string> = { dst_port: 'Port', proto: 'Proto', app: 'App' };

interface FlowTableProps {
  search: Search;
  fields: string[];
  totalCount?: number;
  openId: number | null;
  onOpen: (id: number | null) => void;
}

const FlowTableRow = memo(function FlowTableRow({
  row,
  fields,
  isOpen,
  onOpen,
}: { row: FlowRow; isOpen: boolean } & Pick<FlowTableProps, 'fields' | 'onOpen'>): ReactNode {
  const rowRef = useRef<HTMLTableRowElement>(null);
  useEffect(() => void (isOpen && rowRef.current?.scrollIntoView({ block: 'nearest' })), [isOpen]);
  return (
    <tr ref={rowRef} aria-current={isOpen} onClick={() => onOpen(isOpen ? null : row.id)}>
      <td style={{ width: 12, paddingRight: 0 }}>
        <button type="button" tabIndex={-1} aria-label={`Show flow ${row.id}`} style={{ all: 'unset', opacity: 0.7 }}>
          ›
        </button>
      </td>
      {fields.map((field) => (
        <td key={field} className={getCellClassName(field)}>
          {field in row && <FieldValue skipTabStop field={field} value={row[field]} />}
        </td>
      ))}
    </tr>
  );
});

export function FlowTable({ search, fields, totalCount, openId, onOpen }: FlowTableProps): ReactNode {
  const [sort, setSort] = useState({ field: 'start', descending: true });
  const listingKey = JSON.stringify([search, sort]);
  const [paging, setPaging] = useState({ listing: listingKey, keys: [] as PageKey[] });
  const pageKeys = paging.listing === listingKey ? paging.keys : [];
  const request = { ...search, fields, sort, limit: PAGE_SIZE, cursor: pageKeys.at(-1) };
  const { data, error, isPlaceholderData } = useQuery(
    api.flows.rows.queryOptions(request, { placeholderData: keepPreviousData }),
  );
  const rows = data?.rows ?? [];
  const nextPageKey = isPlaceholderData ? null : (data?.next as PageKey | null);
  const createMoveHandler = (offset: number) => (): void =>
    onOpen(rows[Math.max(0, rows.findIndex(({ id }) => id === openId) + offset)]?.id ?? openId);
  const pageCommands = [
    {
      title: 'Previous page',
      keys: ['['],
      disabled: pageKeys.length === 0,
      run: () => setPaging({ listing: listingKey, keys: pageKeys.slice(0, -1) }),
    },
    {
      title: 'Next page',
      keys: [']'],
      disabled: !nextPageKey,
      run: () => nextPageKey && setPaging({ listing: listingKey, keys: [...pageKeys, nextPageKey] }),
    },
  ];
  useCommands('Hunt', [
    { title: 'Next flow', keys: ['j', 'arrowdown'], run: createMoveHandler(1), isRepeatable: true },
    { title: 'Previous flow', keys: ['k', 'arrowup'], run: createMoveHandler(-1), isRepeatable: true },
    ...pageCommands,
  ]);
  const pageOffset = pageKeys.length * PAGE_SIZE;
  const pager = (
    <>
      <Typography variant="body2" color={error ? 'error' : 'textSecondary'} noWrap sx={{ ml: 'auto' }}>
        {error?.message ??
          (rows.length > 0 &&
            totalCount &&
            `${formatCount(pageOffset + 1)}–${formatCount(pageOffset + rows.length)} of ${formatCount(totalCount)}`)}
      </Typography>
      {pageCommands.map(({ title, disabled, run }, index) => (
        <IconButton key={title} aria-label={title} disabled={disabled} onClick={run}>
          {index === 0 ? <PreviousIcon /> : <NextIcon />}
        </IconButton>
      ))}
    </>
  );
  const headings = fields.map((field) => {
    const isActive = sort.field === field;
    const descending = isActive ? !sort.descending : requireStoredField(field).unit !== undefined;
    return (
      <th
        key={field}
        className={getCellClassName(field)}
        aria-sort={isActive ? (sort.descending ? 'descending' : 'ascending') : undefined}
      >
        <TableSortLabel
          hideSortIcon
          active={isActive}
          direction={sort.descending ? 'desc' : 'asc'}
          onClick={() => setSort({ field, descending })}
        >
          {SHORT_TITLES[field] ?? requireStoredField(field).title}
        </TableSortLabel>
      </th>
    );
  });
  return (
    <ResultTable
      label="Flows"
      pageKey={`${listingKey} ${pageOffset}`}
      status={pager}
      head={
        <>
          <td />
          {headings}
        </>
      }
    >
      {rows.map((row) => (
        <FlowTableRow key={row.id} row={row} fields={fields} isOpen={row.id === openId} onOpen={onOpen} />
      ))}
    </ResultTable>
  );
}
