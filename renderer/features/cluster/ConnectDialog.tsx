import { Alert, Button, Stack, TextField, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { formatError } from '../../../main/shared/errors.ts';
import { client, type Outputs } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { useToast } from '../../components/toasts.tsx';

const FILE_FIELD_LABELS = {
  caFile: 'Certificate authority',
  certFile: 'Client certificate',
  keyFile: 'Client key',
} as const;
const DEFAULT_VALUES = { prefix: 'nightjar', username: '', password: '', caFile: '', certFile: '', keyFile: '' };

interface ConnectDialogProps {
  connection: Outputs['cluster']['connection'];
  onClose: () => void;
}

export function ConnectDialog({ connection, onClose }: ConnectDialogProps): ReactNode {
  const toast = useToast();
  const [values, setValues] = useState({ ...DEFAULT_VALUES, ...connection, nodes: connection?.nodes.join(', ') ?? '' });
  const [errorMessage, setErrorMessage] = useState<string>();
  const setFieldValue = (name: keyof typeof values, text: string): void =>
    setValues((previous) => ({ ...previous, [name]: text }));
  const getFieldProps = (name: keyof typeof values): object => ({
    fullWidth: true,
    value: values[name],
    onChange: ({ target }: { target: { value: string } }) => setFieldValue(name, target.value),
  });

  async function submitConnection(): Promise<boolean> {
    setErrorMessage(undefined);
    try {
      const { summary } = await client.cluster.connect.mutate({
        ...values,
        nodes: values.nodes.split(/[\s,]+/).filter(Boolean),
      });
      toast({ message: summary });
      return true;
    } catch (error) {
      setErrorMessage(formatError(error));
      return false;
    }
  }

  return (
    <FormDialog
      title="Connect to OpenSearch"
      submitLabel="Connect"
      disabled={!values.nodes}
      onSubmit={submitConnection}
      onClose={onClose}
    >
      <Stack direction="row" sx={{ gap: 1.5 }}>
        <TextField
          {...getFieldProps('nodes')}
          autoFocus
          label="Nodes"
          placeholder="https://node-1.example.org:9200, …"
        />
        <TextField {...getFieldProps('prefix')} label="Index prefix" sx={{ maxWidth: 130 }} />
      </Stack>
      <Stack direction="row" sx={{ gap: 1.5 }}>
        <TextField {...getFieldProps('username')} label="User" autoComplete="off" />
        <TextField
          {...getFieldProps('password')}
          type="password"
          autoComplete="off"
          label={values.keyFile && !values.username ? 'Passphrase of the key' : 'Password'}
          placeholder={connection?.username && 'As before'}
        />
      </Stack>
      {(Object.keys(FILE_FIELD_LABELS) as (keyof typeof FILE_FIELD_LABELS)[]).map((name) => (
        <Stack key={name} direction="row" sx={{ gap: 1, alignItems: 'end' }}>
          <TextField
            {...getFieldProps(name)}
            label={FILE_FIELD_LABELS[name]}
            placeholder="Optional: the path of a PEM file"
          />
          {/* Desktop only: a browser would upload a copy of the key into the workspace. */}
          {'desktop' in window && (
            <Button
              aria-label={`Choose: ${FILE_FIELD_LABELS[name]}`}
              onClick={async () =>
                setFieldValue(name, (await files.choose({ title: FILE_FIELD_LABELS[name] })).at(0) ?? values[name])
              }
            >
              Choose
            </Button>
          )}
        </Stack>
      ))}
      <Typography variant="body2" color="textSecondary">
        Each node’s certificate is checked. The password is kept for your account on this machine, outside the
        workspace.
      </Typography>
      {errorMessage && <Alert severity="error">{errorMessage}</Alert>}
    </FormDialog>
  );
}
