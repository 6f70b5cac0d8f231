import DeleteIcon from '@mui/icons-material/DeleteOutlined';
import NoteIcon from '@mui/icons-material/EditOutlined';
import {
  Box,
  Button,
  Checkbox,
  FormControlLabel,
  OutlinedInput,
  Stack,
  Table,
  TableBody,
  TableCell,
  TableRow,
  TextField,
  Typography,
} from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { Observable } from '../../../main/features/cases/case-record.ts';
import type { ObservableInput } from '../../../main/features/cases/observable-actions.ts';
import { OBSERVABLE_TITLES, type ObservableType } from '../../../main/shared/api/cases.ts';
import { formatCount, toTitle } from '../../../main/shared/format/format.ts';
import { client } from '../../bridge/api.ts';
import { CaseLink } from '../../components/cases/case-badges.tsx';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { OptionalSelectField } from '../../components/forms/OptionalSelectField.tsx';
import { TextDialog } from '../../components/forms/TextDialog.tsx';
import { Mono } from '../../components/Mono.tsx';
import { Panel } from '../../components/Panel.tsx';
import { FieldValue } from '../../components/query/FieldValue.tsx';
import { TableHeader } from '../../components/TableHeader.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import { VerdictChip } from '../../components/VerdictChip.tsx';
import type { CaseProps } from './case-view.ts';
import { RowButton } from './RowButton.tsx';

const PAGE_SIZE = 100;
const MAX_RELATED_CASES = 3;
const QUERY_FIELDS: Partial<Record<ObservableType, string>> = {
  ip: 'ip',
  domain: 'server_name',
  ja3: 'ja3',
  ja4: 'ja4',
};

function AddObservableDialog({ id, onClose }: { id: number; onClose: () => void }): ReactNode {
  const perform = useUndoableAction();
  const [observable, setObservable] = useState<ObservableInput>({ type: 'ip', value: '', indicator: false });
  const { other, ...options } = OBSERVABLE_TITLES;
  return (
    <FormDialog
      title="Add an observable"
      submitLabel="Add"
      disabled={!observable.value.trim()}
      onSubmit={() => perform(client.cases.observe.mutate({ to: id, observable }))}
      onClose={onClose}
    >
      <OptionalSelectField<ObservableType>
        label="Type"
        emptyLabel={other}
        options={options}
        value={observable.type === 'other' ? undefined : observable.type}
        onChange={(type = 'other') => setObservable({ ...observable, type })}
      />
      <TextField
        autoFocus
        label="Value"
        value={observable.value}
        onChange={({ target }) => setObservable({ ...observable, value: target.value })}
      />
      <FormControlLabel
        label="An indicator: others should look for it"
        control={
          <Checkbox
            checked={observable.indicator}
            onChange={(_, indicator) => setObservable({ ...observable, indicator })}
          />
        }
      />
    </FormDialog>
  );
}

function ObservableRow({ caseView, observable }: CaseProps & { observable: Observable }): ReactNode {
  const { type, value, role, verdicts, flows, indicator, note } = observable;
  const perform = useUndoableAction();
  const [isEditingNote, setIsEditingNote] = useState(false);
  const field = QUERY_FIELDS[type];
  const isClosed = caseView.status === 'closed';
  const updateObservable = (changes: Partial<ObservableInput>): ReturnType<typeof client.cases.observe.mutate> =>
    client.cases.observe.mutate({ to: caseView.id, observable: { type, value, ...changes } });
  const related = caseView.related.filter(({ shared }) => shared.includes(value)).slice(0, MAX_RELATED_CASES);
  return (
    <TableRow hover>
      <TableCell sx={{ whiteSpace: 'nowrap', color: 'text.secondary' }}>
        {role ? toTitle(role) : OBSERVABLE_TITLES[type]}
      </TableCell>
      <TableCell sx={{ overflowWrap: 'anywhere', width: '100%', maxWidth: 0 }}>
        {field ? <FieldValue field={field} value={value} /> : <Mono>{value}</Mono>}
        {note && (
          <Typography variant="body2" color="textSecondary">
            {note}
          </Typography>
        )}
        {related.map((other) => (
          <Typography key={other.id} variant="caption" component="div">
            Also in <CaseLink {...other} />
          </Typography>
        ))}
      </TableCell>
      <TableCell>
        <Stack direction="row" sx={{ gap: 0.5 }}>
          {verdicts.map((verdict) => (
            <VerdictChip key={verdict} verdict={verdict} />
          ))}
        </Stack>
      </TableCell>
      <TableCell align="right">{flows > 0 ? formatCount(flows) : 'Added'}</TableCell>
      <TableCell sx={{ py: 0 }}>
        <Checkbox
          checked={indicator}
          disabled={isClosed}
          slotProps={{ input: { 'aria-label': `${value} is an indicator` } }}
          onChange={(_, isChecked) => perform(updateObservable({ indicator: isChecked }))}
        />
      </TableCell>
      <TableCell sx={{ py: 0, whiteSpace: 'nowrap' }}>
        {!isClosed && <RowButton title="Write a note on it" icon={NoteIcon} onClick={() => setIsEditingNote(true)} />}
        {!isClosed && flows === 0 && (
          <RowButton
            title="Remove the observable"
            icon={DeleteIcon}
            onClick={() => perform(client.cases.removeObservable.mutate({ id: caseView.id, observable }))}
          />
        )}
        {isEditingNote && (
          <TextDialog
            title={value}
            fields={{ Note: note ?? '' }}
            send={([text]) => updateObservable({ note: text.trim() || null })}
            onClose={() => setIsEditingNote(false)}
          />
        )}
      </TableCell>
    </TableRow>
  );
}

export function Observables({ caseView }: CaseProps): ReactNode {
  const [isAdding, setIsAdding] = useState(false);
  const [text, setText] = useState('');
  const [limit, setLimit] = useState(PAGE_SIZE);
  const matches = caseView.observables.filter(({ value, note }) =>
    `${value} ${note ?? ''}`.toLowerCase().includes(text.trim().toLowerCase()),
  );
  const actions = (
    <>
      <OutlinedInput
        placeholder="Filter"
        inputProps={{ 'aria-label': 'Filter observables' }}
        value={text}
        onChange={({ target }) => setText(target.value)}
        sx={{ width: 160 }}
      />
      <Button disabled={caseView.status === 'closed'} onClick={() => setIsAdding(true)}>
        Add…
      </Button>
    </>
  );
  const isTruncated = caseView.observableCount > caseView.observables.length;
  return (
    <Panel
      disablePadding
      title="Observables"
      subtitle={
        isTruncated
          ? `The first ${formatCount(caseView.observables.length)}; an export has all`
          : 'Drawn from the evidence'
      }
      actions={actions}
    >
      {matches.length === 0 ? (
        <Box sx={{ px: 1.5, pb: 1.5, color: 'text.secondary' }}>
          {text ? 'None matches.' : 'Addresses, server names and fingerprints appear here as evidence is added.'}
        </Box>
      ) : (
        <Table aria-label="Observables">
          <TableHeader titles={['Type', 'Value', 'Flagged as', 'Flows', 'Indicator', '']} numericTitles={['Flows']} />
          <TableBody>
            {matches.slice(0, limit).map((observable) => (
              <ObservableRow
                key={`${observable.type} ${observable.value}`}
                caseView={caseView}
                observable={observable}
              />
            ))}
          </TableBody>
        </Table>
      )}
      {matches.length > limit && (
        <Button sx={{ m: 1.5 }} onClick={() => setLimit(limit + PAGE_SIZE)}>
          Show more
        </Button>
      )}
      {isAdding && <AddObservableDialog id={caseView.id} onClose={() => setIsAdding(false)} />}
    </Panel>
  );
}
