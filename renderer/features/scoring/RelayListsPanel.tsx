import DeleteIcon from '@mui/icons-material/DeleteOutlined';
import RelayIcon from '@mui/icons-material/HubOutlined';
import { Button, IconButton, Table, TableBody, TableCell, TableRow, Tooltip } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import { type ReactNode, useTransition } from 'react';
import { formatCount } from '../../../main/shared/format/format.ts';
import { api, client } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { EmptyState } from '../../components/EmptyState.tsx';
import { Panel } from '../../components/Panel.tsx';
import { TableHeader } from '../../components/TableHeader.tsx';
import { Time } from '../../components/Time.tsx';
import { useUndoableAction } from '../../components/use-action.ts';

function AddRelayListButtons(): ReactNode {
  const runAction = useUndoableAction();
  const [isFetching, startFetch] = useTransition();

  async function addFiles(): Promise<void> {
    const paths = await files.choose({ title: 'Add Tor relay lists', multiple: true });
    for (const path of paths) await runAction(client.relays.add.mutate({ path }));
  }

  return (
    <>
      <Button onClick={addFiles}>Add from a file</Button>
      <Tooltip describeChild title="Connects to the Tor Project’s Onionoo service. Nothing about your traffic is sent.">
        <Button
          loading={isFetching}
          onClick={() => startFetch(async () => void (await runAction(client.relays.fetch.mutate())))}
        >
          Download the current list
        </Button>
      </Tooltip>
    </>
  );
}

export function RelayListsPanel(): ReactNode {
  const { data: lists } = useSuspenseQuery(api.relays.list.queryOptions());
  const runAction = useUndoableAction();
  return (
    <Panel
      title="Tor relay lists"
      subtitle="A list counts for less the further its date is from the traffic."
      disablePadding
      actions={<AddRelayListButtons />}
    >
      {lists.length === 0 ? (
        <EmptyState icon={RelayIcon} title="No relay lists">
          Nightjar finds Tor in captures without one. A list also finds it in flow logs, which hold no handshakes. Add a
          consensus, Onionoo details, an exit-addresses file or a bulk exit list.
        </EmptyState>
      ) : (
        <Table>
          <TableHeader titles={['List', 'Published', 'Added', 'Addresses', '']} numericTitles={['Addresses']} />
          <TableBody>
            {lists.map(({ id, name, published, addedAt, relays }) => (
              <TableRow key={id}>
                <TableCell sx={{ overflowWrap: 'anywhere' }}>{name}</TableCell>
                <TableCell>{published === null ? 'Undated' : <Time timeUs={published} precision="minute" />}</TableCell>
                <TableCell>
                  <Time timeUs={addedAt} precision="minute" />
                </TableCell>
                <TableCell align="right">{formatCount(relays)}</TableCell>
                <TableCell padding="checkbox">
                  <IconButton
                    aria-label={`Remove ${name}`}
                    onClick={() => runAction(client.relays.remove.mutate({ id }))}
                  >
                    <DeleteIcon />
                  </IconButton>
                </TableCell>
              </TableRow>
            ))}
          </TableBody>
        </Table>
      )}
    </Panel>
  );
}
