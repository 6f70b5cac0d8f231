import { Link, TableSortLabel, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { formatBytes, formatCount, pluralize } from '../../../main/shared/format/format.ts';
import { requireStoredField } from '../../../main/shared/query/fields.ts';
import { appendTerm, printEqualityTerm } from '../../../main/shared/query/print.ts';
import type { CellValue } from '../../../main/storage/flow-store.ts';
import { api } from '../../bridge/api.ts';
import { FieldValue } from '../../components/query/FieldValue.tsx';
import { Time } from '../../components/Time.tsx';
import { ResultTable } from './ResultTable.tsx';
import type { HuntState } from './use-hunt.ts';

const MAX_GROUPS = 200;
type GroupOrder = 'flows' | 'bytes' | 'lastSeen';

export function GroupTable({ hunt }: { hunt: HuntState }): ReactNode {
  const { search, groupBy: by } = hunt;
  const [order, setOrder] = useState<GroupOrder>('flows');
  const { data: groups, error } = useQuery(
    api.flows.groups.queryOptions({ ...search, by, order, limit: MAX_GROUPS + 1 }),
  );
  const showFlows = (key: CellValue[]): void =>
    hunt.runQuery(
      by.reduce((query, field, index) => appendTerm(query, printEqualityTerm(field, key[index])), search.query),
      [],
    );
  const renderSortHeading = (title: string, columnOrder: GroupOrder): ReactNode => (
    <th className="amount" aria-sort={order === columnOrder ? 'descending' : undefined}>
      <TableSortLabel
        hideSortIcon
        active={order === columnOrder}
        direction="desc"
        onClick={() => setOrder(columnOrder)}
      >
        {title}
      </TableSortLabel>
    </th>
  );
  const countText =
    groups && (groups.length > MAX_GROUPS ? `The top ${MAX_GROUPS} groups` : pluralize(groups.length, 'group'));
  return (
    <ResultTable
      label="Groups"
      status={
        <Typography variant="body2" color={error ? 'error' : 'textSecondary'} noWrap sx={{ ml: 'auto', mr: 1 }}>
          {error?.message ?? countText}
        </Typography>
      }
      head={
        <>
          {by.map((field) => (
            <th key={field}>{requireStoredField(field).title}</th>
          ))}
          {renderSortHeading('Flows', 'flows')}
          {renderSortHeading('Bytes', 'bytes')}
          <th className="amount">First seen</th>
          {renderSortHeading('Last seen', 'lastSeen')}
        </>
      }
    >
      {groups?.slice(0, MAX_GROUPS).map(({ key, flows, bytes, first, lastSeen }) => (
        <tr key={JSON.stringify(key)} onClick={() => showFlows(key)}>
          {by.map((field, index) => (
            <td key={field}>
              <FieldValue skipTabStop field={field} value={key[index]} />
            </td>
          ))}
          <td className="amount">
            <Link component="button">{formatCount(flows)}</Link>
          </td>
          <td className="amount">{formatBytes(bytes)}</td>
          <td className="amount">
            <Time timeUs={first} />
          </td>
          <td className="amount">
            <Time timeUs={lastSeen} />
          </td>
        </tr>
      ))}
    </ResultTable>
  );
}
