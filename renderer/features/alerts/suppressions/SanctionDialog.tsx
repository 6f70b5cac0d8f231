import AddIcon from '@mui/icons-material/Add';
import CloseIcon from '@mui/icons-material/Close';
import { Button, IconButton, Stack, TextField, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { VpnEndpoint } from '../../../../main/shared/api/triage.ts';
import { AH, ESP, GRE, TCP, UDP } from '../../../../main/shared/flows/protocols.ts';
import { formatProtocol } from '../../../../main/shared/format/format.ts';
import { client } from '../../../bridge/api.ts';
import { FormDialog } from '../../../components/forms/FormDialog.tsx';
import { SelectField } from '../../../components/forms/SelectField.tsx';
import { useUndoableAction } from '../../../components/use-action.ts';
import { useSuppressionPreview } from './use-suppression-preview.tsx';

const EMPTY_ENDPOINT: VpnEndpoint = { gateway: '', port: null, proto: UDP };

interface SanctionDialogProps {
  suggestedEndpoints?: VpnEndpoint[];
  onClose: () => void;
}

export function SanctionDialog({ suggestedEndpoints = [EMPTY_ENDPOINT], onClose }: SanctionDialogProps): ReactNode {
  const perform = useUndoableAction();
  const [name, setName] = useState('');
  const [endpoints, setEndpoints] = useState(suggestedEndpoints);
  const { isReady, preview } = useSuppressionPreview(
    endpoints.every(({ gateway }) => gateway.trim()) ? { endpoints } : null,
  );
  const sanctionVpn = (): Promise<boolean> => perform(client.suppressions.sanction.mutate({ name, endpoints }));
  return (
    <FormDialog
      title="Sanction a VPN"
      submitLabel="Sanction"
      disabled={!isReady || !name.trim()}
      onSubmit={sanctionVpn}
      onClose={onClose}
    >
      <Typography color="textSecondary">
        VPN flows to these endpoints raise no alert, from any host, and still count on the Overview. Every other tunnel
        alerts as before.
      </Typography>
      <TextField
        label="Name"
        autoFocus
        placeholder="Company VPN"
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      {endpoints.map((endpoint, index) => (
        <Stack key={index} direction="row" sx={{ gap: 1, alignItems: 'end' }}>
          <EndpointFields endpoint={endpoint} onChange={(changed) => setEndpoints(endpoints.with(index, changed))} />
          <IconButton
            aria-label="Remove this endpoint"
            disabled={endpoints.length === 1}
            onClick={() => setEndpoints(endpoints.toSpliced(index, 1))}
          >
            <CloseIcon />
          </IconButton>
        </Stack>
      ))}
      <Button
        variant="text"
        startIcon={<AddIcon />}
        sx={{ alignSelf: 'start', mt: -1 }}
        onClick={() => setEndpoints([...endpoints, { ...EMPTY_ENDPOINT, gateway: endpoints[0].gateway }])}
      >
        Add an endpoint
      </Button>
      {preview}
    </FormDialog>
  );
}

function EndpointFields({
  endpoint,
  onChange,
}: {
  endpoint: VpnEndpoint;
  onChange: (changed: VpnEndpoint) => void;
}): ReactNode {
  const { gateway, port, proto } = endpoint;
  return (
    <>
      <TextField
        label="Gateway address"
        value={gateway}
        onChange={(event) => onChange({ ...endpoint, gateway: event.target.value })}
        sx={{ flex: 1 }}
      />
      <SelectField
        label="Protocol"
        options={[...new Set([UDP, TCP, ESP, AH, GRE, proto])].map((number) => [number, formatProtocol(number)])}
        value={proto}
        onChange={(selectedProto) => onChange({ gateway, port: null, proto: selectedProto })}
        sx={{ width: 96 }}
      />
      <TextField
        label="Port"
        type="number"
        disabled={[ESP, AH, GRE].includes(proto)}
        value={port ?? ''}
        onChange={(event) => onChange({ ...endpoint, port: event.target.value ? Number(event.target.value) : null })}
        sx={{ width: 96 }}
      />
    </>
  );
}
