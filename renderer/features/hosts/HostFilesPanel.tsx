import DeleteIcon from '@mui/icons-material/DeleteOutlined';
import { Button, IconButton, Table, TableBody, TableCell, TableRow, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { HostFile } from '../../../main/features/hosts/repository.ts';
import { api, client } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { Panel } from '../../components/Panel.tsx';
import { Time } from '../../components/Time.tsx';
import { createErrorToast, useToast } from '../../components/toasts.tsx';

const FILE_KIND_TITLES: Record<HostFile['kind'], string> = {
  assets: 'Asset list',
  leases: 'DHCP leases',
  geography: 'Countries and owners',
};

/** Lists the files that supply host names, users, countries and network owners. */
export function HostFilesPanel(): ReactNode {
  const hostFiles = useQuery(api.hosts.files.queryOptions()).data;
  const [fileToRemove, setFileToRemove] = useState<HostFile>();
  const toast = useToast();
  const runWithErrorToast = (operation: Promise<unknown>): Promise<boolean> =>
    operation.then(
      () => true,
      (error) => (toast(createErrorToast(error)), false),
    );

  async function addFiles(): Promise<void> {
    const paths = await files.choose({ title: 'Add an asset list, DHCP leases or a MaxMind file', multiple: true });
    for (const path of paths) await runWithErrorToast(client.hosts.addFile.mutate({ path }));
  }

  return (
    <Panel
      disablePadding
      title="Host attribution and GeoIP"
      subtitle="Looked up on this machine only"
      actions={<Button onClick={() => runWithErrorToast(addFiles())}>Add a file</Button>}
    >
      {hostFiles?.length === 0 && (
        <Typography variant="body2" color="textSecondary" sx={{ px: 1.5, pb: 1.5 }}>
          Hosts stay unattributed until a file names them. Add an asset list or DHCP leases (a table with IP address,
          host name and user columns, or Zeek’s dhcp.log), or a MaxMind .mmdb file for countries and network owners.
        </Typography>
      )}
      <Table aria-label="Host files">
        <TableBody>
          {hostFiles?.map((file) => (
            <TableRow key={file.id}>
              <TableCell sx={{ overflowWrap: 'anywhere' }}>
                <bdi>{file.name}</bdi>
                <Typography variant="caption" component="div" color="textSecondary">
                  {FILE_KIND_TITLES[file.kind]}: {file.contents}
                </Typography>
              </TableCell>
              <TableCell align="right">
                <Time timeUs={file.addedAt} precision="day" />
              </TableCell>
              <TableCell width={48}>
                <IconButton aria-label={`Remove ${file.name}`} onClick={() => setFileToRemove(file)}>
                  <DeleteIcon fontSize="small" />
                </IconButton>
              </TableCell>
            </TableRow>
          ))}
        </TableBody>
      </Table>
      {fileToRemove && (
        <FormDialog
          title={`Remove ${fileToRemove.name}?`}
          submitLabel="Remove"
          onSubmit={() => runWithErrorToast(client.hosts.removeFile.mutate({ id: fileToRemove.id }))}
          onClose={() => setFileToRemove(undefined)}
        >
          What it says of hosts is deleted from the workspace. Your own copy is not touched.
        </FormDialog>
      )}
    </Panel>
  );
}
