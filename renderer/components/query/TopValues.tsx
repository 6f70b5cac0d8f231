import { Box, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import { formatCompact, pluralize } from '../../../main/shared/format/format.ts';
import type { FlowGroup } from '../../../main/storage/flow-store.ts';
import { FieldValue } from './FieldValue.tsx';

/** Lists a field's most frequent values, each with a bar proportional to its flow count. */
export function TopValues({
  field,
  groups,
  emptyText,
}: {
  field: string;
  groups?: FlowGroup[];
  emptyText: string;
}): ReactNode {
  const maxFlowCount = Math.max(1, ...(groups ?? []).map((group) => group.flows));
  return (
    <Stack component="ul" sx={{ m: 0, p: 0, gap: '2px', minHeight: 24, listStyle: 'none', fontSize: 12.5 }}>
      {groups?.length === 0 && (
        <Typography component="li" variant="body2" color="textSecondary" sx={{ px: 0.75 }}>
          {emptyText}
        </Typography>
      )}
      {groups?.map(({ key: [value], flows }) => (
        <Stack
          component="li"
          direction="row"
          key={value}
          style={{ backgroundSize: `${(100 * flows) / maxFlowCount}% 100%` }}
          sx={({ palette }) => ({
            alignItems: 'center',
            gap: 1,
            height: 24,
            px: 0.75,
            borderRadius: '4px',
            whiteSpace: 'nowrap',
            backgroundImage: `linear-gradient(${palette.action.hover}, ${palette.action.hover})`,
            backgroundRepeat: 'no-repeat',
          })}
        >
          <Box sx={{ display: 'flex', flex: 1, minWidth: 0 }}>
            <FieldValue field={field} value={value} />
          </Box>
          <Typography variant="caption" color="textSecondary" title={pluralize(flows, 'flow')}>
            {formatCompact(flows)}
          </Typography>
        </Stack>
      ))}
    </Stack>
  );
}
