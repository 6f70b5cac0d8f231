import { Box, Stack, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useDeferredValue, useState } from 'react';
import type { SearchSummary } from '../../../main/features/hunt/summary.ts';
import { requireStoredField } from '../../../main/shared/query/fields.ts';
import { api } from '../../bridge/api.ts';
import { TopValues } from '../../components/query/TopValues.tsx';
import type { Search } from '../../components/query/value-actions.ts';
import { FieldPicker } from './FieldPicker.tsx';

interface FacetsProps {
  search: Search;
  fields: string[];
  onFieldsChange: (fields: string[]) => void;
  /** The top values that came with the summary of `search`. Undefined until it has arrived. */
  preloaded?: SearchSummary['topValues'];
}

function Facet({ search, field, preloaded }: Pick<FacetsProps, 'search' | 'preloaded'> & { field: string }): ReactNode {
  const needsQuery = preloaded !== undefined && !preloaded[field];
  // Deferred, so that these scans do not compete with drawing the histogram.
  const enabled = useDeferredValue(needsQuery) && needsQuery;
  const { data } = useQuery(api.flows.topValues.queryOptions({ ...search, field }, { enabled }));
  const groups = preloaded?.[field] ?? data;
  // The previous search's values stay in place until these arrive.
  const [shownGroups, setShownGroups] = useState(groups);
  if (groups && groups !== shownGroups) setShownGroups(groups);
  const { title } = requireStoredField(field);
  return (
    <Box component="section" aria-label={title}>
      <Typography variant="h3" component="h2" color="textSecondary" sx={{ px: 0.75, mb: 0.5 }}>
        {title}
      </Typography>
      <TopValues field={field} groups={shownGroups} emptyText="None in these flows" />
    </Box>
  );
}

export function Facets({ search, fields, onFieldsChange, preloaded }: FacetsProps): ReactNode {
  return (
    <Stack
      component="aside"
      aria-label="Top values"
      sx={{ width: { xs: 200, xl: 260 }, flexShrink: 0, borderRight: 1, borderColor: 'divider' }}
    >
      <Stack direction="row" sx={{ alignItems: 'center', height: 38, px: 0.75, flexShrink: 0 }}>
        <FieldPicker label="Top values" fields={fields} onChange={onFieldsChange} maxFieldCount={12} />
      </Stack>
      <Stack sx={{ gap: 1.5, px: 1, pb: 1.5, overflow: 'auto' }}>
        {fields.map((field) => (
          <Facet key={field} search={search} field={field} preloaded={preloaded} />
        ))}
      </Stack>
    </Stack>
  );
}
