import HistoryIcon from '@mui/icons-material/History';
import { Box, Stack, TablePagination } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '../../bridge/api.ts';
import { EmptyState } from '../../components/EmptyState.tsx';
import { OptionalSelectField } from '../../components/forms/OptionalSelectField.tsx';
import { AnswerTable } from '../labels/AnswerTable.tsx';
import type { LabellingState } from './labelling-state.ts';

const PAGE_SIZE = 50;
const ANSWER_FILTER_TITLES = { label: 'Labels', unsure: 'Cannot tell', skip: 'Skipped' };

export function HistoryTab({ labelling }: { labelling: LabellingState }): ReactNode {
  const { task, summary } = labelling;
  const [filter, setFilter] = useState<{ show?: keyof typeof ANSWER_FILTER_TITLES; class?: string; page: number }>({
    page: 0,
  });
  const request = {
    task,
    show: filter.show ?? ('all' as const),
    class: filter.class,
    offset: filter.page * PAGE_SIZE,
    limit: PAGE_SIZE,
  };
  const { total, flows = [] } =
    useQuery(api.labels.history.queryOptions(request, { placeholderData: keepPreviousData })).data ?? {};
  const classOptions = Object.fromEntries(summary.classes.map(({ name }) => [name, name]));
  return (
    <>
      <Stack
        direction="row"
        sx={{ alignItems: 'center', gap: 1, height: 48, flexShrink: 0, px: 2, borderBottom: 1, borderColor: 'divider' }}
      >
        <OptionalSelectField
          hideLabel
          label="Answer"
          emptyLabel="Every answer"
          options={ANSWER_FILTER_TITLES}
          value={filter.show}
          onChange={(show) => setFilter({ show, page: 0 })}
          sx={{ width: 150 }}
        />
        <OptionalSelectField
          hideLabel
          label="Class"
          emptyLabel="Every class"
          options={classOptions}
          value={filter.class}
          onChange={(name) => setFilter({ class: name, page: 0 })}
          sx={{ width: 170 }}
        />
        <TablePagination
          component="div"
          count={total ?? 0}
          page={filter.page}
          rowsPerPage={PAGE_SIZE}
          rowsPerPageOptions={[]}
          onPageChange={(_, page) => setFilter({ ...filter, page })}
          sx={{ ml: 'auto', overflow: 'hidden' }}
        />
      </Stack>
      {total === 0 ? (
        <EmptyState icon={HistoryIcon} title="No answers here">
          Every answer is kept with who gave it, when and how, and can be changed. Alerts that you close in Triage count
          too.
        </EmptyState>
      ) : (
        <Box sx={{ overflow: 'auto', px: 0.5 }}>
          <AnswerTable label="History" labelling={labelling} flows={flows} />
        </Box>
      )}
    </>
  );
}
