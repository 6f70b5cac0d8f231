import { Box, Chip } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api, client } from '../../../bridge/api.ts';
import { Panel } from '../../../components/Panel.tsx';
import { useUndoableAction } from '../../../components/use-action.ts';
import { MappingDialog } from './MappingDialog.tsx';

export function MappingsPanel(): ReactNode {
  const { data: mappings } = useSuspenseQuery(api.mappings.list.queryOptions());
  const runAction = useUndoableAction();
  const [editedName, setEditedName] = useState<string>();
  const edited = mappings.find(({ name }) => name === editedName);
  if (mappings.length === 0) return null;
  return (
    <Panel
      title="Column mappings"
      subtitle="A table of no known format is read by the mapping whose columns it has. Click one to edit it."
    >
      <Box sx={{ display: 'flex', flexWrap: 'wrap', gap: 1 }}>
        {mappings.map(({ name, columns }) => (
          <Chip
            key={name}
            label={name}
            title={columns.map(({ header, field }) => `${header} → ${field}`).join('\n')}
            onClick={() => setEditedName(name)}
            onDelete={() => runAction(client.mappings.remove.mutate({ name }))}
          />
        ))}
      </Box>
      {edited && <MappingDialog saved={edited} onClose={() => setEditedName(undefined)} />}
    </Panel>
  );
}
