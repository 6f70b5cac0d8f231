import ChartIcon from '@mui/icons-material/SsidChart';
import { Button, Stack, TextField } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { CurvePoint } from '../../../../main/detection/training/simulate.ts';
import { STRATEGY_NAMES, STRATEGY_TITLES } from '../../../../main/shared/api/labels.ts';
import { api, client, createJobQueryOptions } from '../../../bridge/api.ts';
import { EmptyState } from '../../../components/EmptyState.tsx';
import { MenuButton } from '../../../components/forms/MenuButton.tsx';
import { OptionalSelectField } from '../../../components/forms/OptionalSelectField.tsx';
import { useToastOnError } from '../../../components/use-action.ts';
import type { LabellingMethod } from '../labelling-state.ts';
import { FileButton } from './FileButton.tsx';
import { LearnerChoice } from './LearnerChoice.tsx';
import { StrategyCurves } from './StrategyCurves.tsx';

const TARGET_COLUMN_PATTERNS = [/^attack_cat$/i, /^category$/i, /^(label|class)$/i];

export function SimulateTab(): ReactNode {
  const attempt = useToastOnError();
  const [form, setForm] = useState<{
    file?: string;
    testFile?: string;
    target?: string;
    kind?: LabellingMethod['kind'];
  }>({});
  const [budget, setBudget] = useState('500');
  const [strategies, setStrategies] = useState<typeof STRATEGY_NAMES>(['default', 'margin', 'random']);
  const [result, setResult] = useState<{ points: CurvePoint[]; isRandomSplit: boolean }>();
  const [isRunning, setIsRunning] = useState(false);
  const { file } = form;
  const preview = useQuery(
    createJobQueryOptions(
      api.mappings.preview,
      { path: file ?? '' },
      { enabled: file !== undefined, staleTime: 'static' },
    ),
  );
  const headers = preview.data?.table.headers ?? [];
  const target =
    form.target ??
    TARGET_COLUMN_PATTERNS.map((pattern) => headers.find((header) => pattern.test(header))).find(Boolean);

  async function runSimulations(file: string, target: string): Promise<void> {
    let points: CurvePoint[] = [];
    for (const strategy of strategies) {
      points = [
        ...points,
        ...(await client.labelling.simulate.mutate({ ...form, file, target, strategy, budget: Number(budget) })),
      ];
      setResult({ points, isRandomSplit: !form.testFile });
    }
  }

  function startSimulation(): void {
    if (!file || !target) return;
    setIsRunning(true);
    void attempt(runSimulations(file, target)).finally(() => setIsRunning(false));
  }

  const choices = STRATEGY_NAMES.map((name) => ({
    label: STRATEGY_TITLES[name],
    checked: strategies.includes(name),
    run: () => setStrategies(STRATEGY_NAMES.filter((other) => strategies.includes(other) !== (other === name))),
  }));
  return (
    <Stack sx={{ flex: 1, minHeight: 0, gap: 1.5, p: 2, overflow: 'auto', '& > *': { flexShrink: 0 } }}>
      <Stack direction="row" sx={{ alignItems: 'end', flexWrap: 'wrap', gap: 1 }}>
        <FileButton
          title="Labelled file"
          path={file}
          onChange={(selected) => selected && setForm({ kind: form.kind, file: selected })}
        />
        <FileButton title="Test file" path={form.testFile} onChange={(testFile) => setForm({ ...form, testFile })} />
        <OptionalSelectField
          label="Label column"
          emptyLabel="None"
          options={Object.fromEntries(headers.map((header) => [header, header]))}
          value={target}
          onChange={(selected) => setForm({ ...form, target: selected })}
          sx={{ width: 150 }}
        />
        <TextField
          label="Labels"
          type="number"
          value={budget}
          onChange={(event) => setBudget(event.target.value)}
          sx={{ width: 84 }}
        />
        <LearnerChoice kind={form.kind} onChange={(kind) => setForm({ ...form, kind })} />
        <MenuButton multiple options={choices} sx={{ height: 30 }}>
          Strategies ({strategies.length})
        </MenuButton>
        <Button
          variant="contained"
          disabled={!target || isRunning || strategies.length === 0}
          onClick={startSimulation}
          sx={{ height: 30 }}
        >
          {isRunning ? 'Simulating…' : 'Simulate'}
        </Button>
      </Stack>
      {result ? (
        <StrategyCurves {...result} />
      ) : (
        <EmptyState
          icon={ChartIcon}
          title={preview.error ? 'That file cannot be read' : 'See which strategy needs the fewest labels'}
        >
          {preview.error?.message ??
            'A labelled file supplies the label of each queried row. Each round’s model is scored on the test file, or else on a random 30% of the rows.'}
        </EmptyState>
      )}
    </Stack>
  );
}
