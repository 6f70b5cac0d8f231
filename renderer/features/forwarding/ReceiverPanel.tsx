import { Alert, type AlertColor, Box, Button, MenuItem, Stack, TextField, type TextFieldProps } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import { type ReactNode, useState, useTransition } from 'react';
import { api, client, type Outputs } from '../../bridge/api.ts';
import { Panel } from '../../components/Panel.tsx';
import { createErrorToast } from '../../components/toasts.tsx';
import {
  DEFAULT_FORM_VALUES,
  type ReceiverFormValues,
  SELECT_OPTIONS,
  toReceiverInput,
  TRANSPORT_DEFAULTS,
  TRANSPORT_WARNINGS,
} from './receiver-form.ts';

function ReceiverForm({ saved }: { saved: Outputs['forwarding']['state'] }): ReactNode {
  const [form, setForm] = useState<ReceiverFormValues>(() => ({
    ...DEFAULT_FORM_VALUES,
    ...(saved?.receiver as Partial<ReceiverFormValues> | undefined),
  }));
  const [outcome, setOutcome] = useState<[AlertColor, string]>();
  const [isPending, startRequest] = useTransition();
  const { transport } = form;
  const savedWebhook = saved?.receiver.transport === 'webhook' ? saved : undefined;

  function renderField(
    name: keyof ReceiverFormValues,
    label: string,
    fieldProps: Omit<TextFieldProps, 'variant'> = {},
  ): ReactNode {
    const setFieldValue = (value: string): void => {
      setForm({ ...form, ...(name === 'transport' && TRANSPORT_DEFAULTS[value]), [name]: value });
      setOutcome(undefined);
    };
    return (
      <TextField
        label={label}
        select={name in SELECT_OPTIONS}
        value={form[name]}
        onChange={({ target }) => setFieldValue(target.value)}
        {...fieldProps}
      >
        {Object.entries(SELECT_OPTIONS[name] ?? {}).map(([value, title]) => (
          <MenuItem key={value} value={value}>
            {title}
          </MenuItem>
        ))}
      </TextField>
    );
  }

  function runAndShowOutcome(sendRequest: () => Promise<string>): void {
    startRequest(() =>
      sendRequest().then(
        (text) => setOutcome(['success', text]),
        (error: unknown) => setOutcome(['error', createErrorToast(error).message]),
      ),
    );
  }

  async function sendTestMessage(): Promise<string> {
    const { name } = await client.forwarding.test.mutate(toReceiverInput(form));
    return `A test message was sent to ${name}. ${transport === 'udp' ? 'UDP has no acknowledgement, so look' : 'Look'} for “Test message from Nightjar” there.`;
  }

  async function saveReceiver(): Promise<string> {
    const { summary } = await client.forwarding.set.mutate(toReceiverInput(form));
    setForm({ ...form, url: '', authorization: '' });
    return `${summary}.`;
  }

  return (
    <Stack sx={{ gap: 1.5, maxWidth: 860 }}>
      <Box sx={{ display: 'grid', gridTemplateColumns: 'repeat(3, minmax(0, 1fr))', gap: 1.5 }}>
        {renderField('transport', 'Transport', { helperText: TRANSPORT_WARNINGS[transport] })}
        {renderField('format', 'Format')}
        {renderField('minSeverity', 'Alerts to send')}
        {transport === 'webhook' ? (
          <>
            {renderField('url', 'Address', {
              placeholder: savedWebhook ? `${savedWebhook.name}/… (saved)` : 'https://',
              autoComplete: 'off',
              sx: { gridColumn: 'span 2' },
            })}
            {renderField('authorization', 'Authorization header', {
              type: 'password',
              autoComplete: 'off',
              placeholder: savedWebhook?.hasAuthorization ? 'Saved' : 'Bearer …',
            })}
          </>
        ) : (
          <>
            {renderField('host', 'Host', { placeholder: 'siem.example.org' })}
            {renderField('port', 'Port')}
            {transport !== 'udp' && renderField('framing', 'Framing')}
          </>
        )}
      </Box>
      {(transport === 'tls' || transport === 'webhook') &&
        renderField('authority', 'Certificate authority', {
          multiline: true,
          rows: 3,
          placeholder: '-----BEGIN CERTIFICATE-----',
          helperText:
            'The receiver’s certificate is always checked. If your own authority signed it, paste that authority’s certificate.',
        })}
      <Stack direction="row" sx={{ gap: 1 }}>
        <Button variant="contained" disabled={isPending} onClick={() => runAndShowOutcome(saveReceiver)}>
          {saved ? 'Save' : 'Start forwarding'}
        </Button>
        <Button loading={isPending} onClick={() => runAndShowOutcome(sendTestMessage)}>
          Send a test message
        </Button>
      </Stack>
      {outcome && <Alert severity={outcome[0]}>{outcome[1]}</Alert>}
    </Stack>
  );
}

export function ReceiverPanel(): ReactNode {
  const { data: saved } = useSuspenseQuery(api.forwarding.state.queryOptions());
  return (
    <Panel title="Forward alerts to a SIEM" subtitle="Each new alert is sent once, and again if it grows more severe.">
      <ReceiverForm saved={saved} />
    </Panel>
  );
}
