import { Box, Chip, ListItemButton, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import { useJobs } from '../../bridge/api.ts';
import { useCommands } from '../../components/commands.tsx';
import { formatMetricPercent } from './metric-format.ts';
import { isActiveTrainingJob, type ModelLists, type ModelsView, useModelsView } from './views.ts';

interface ListEntry {
  view: ModelsView;
  title: string;
  detail: string;
  badge?: ReactNode;
}

function useListEntries({ models, comparisons, builtIn }: ModelLists): Record<string, ListEntry[]> {
  const activeJobs = useJobs().filter(isActiveTrainingJob);
  return {
    'In progress': activeJobs.map(({ id, title, progress }) => ({
      view: ['job', String(id)],
      title,
      detail: progress?.stage ?? 'Waiting',
    })),
    'Your models': models.map(({ id, name, title, groupCvAccuracy, inUse }) => ({
      view: ['model', String(id)],
      title: name,
      detail: `${groupCvAccuracy === null ? 'Not validated' : `${formatMetricPercent(groupCvAccuracy)} unseen`} · ${title}`,
      badge: inUse && <Chip label="In use" color="success" variant="outlined" sx={{ height: 18 }} />,
    })),
    Comparisons: comparisons.map(({ id, source, target }) => ({
      view: ['comparison', String(id)],
      title: `Models for ${target}`,
      detail: source,
    })),
    'Built in, always in use': builtIn.map(({ name, purpose }) => ({
      view: ['built-in', name],
      title: name,
      detail: purpose,
    })),
  };
}

export function ModelList({ modelLists, view }: { modelLists: ModelLists; view: ModelsView }): ReactNode {
  const [, setView] = useModelsView();
  const groups = Object.entries(useListEntries(modelLists)).filter(([, entries]) => entries.length > 0);
  const allEntries = groups.flatMap(([, entries]) => entries);
  const currentIndex = allEntries.findIndex((entry) => entry.view.join() === view.join());
  const createMoveHandler = (offset: number) => (): void =>
    setView(allEntries[Math.max(0, Math.min(allEntries.length - 1, currentIndex + offset))].view);
  useCommands('List of models', [
    { title: 'Next model', keys: ['j'], run: createMoveHandler(1), isRepeatable: true },
    { title: 'Previous model', keys: ['k'], run: createMoveHandler(-1), isRepeatable: true },
  ]);
  return (
    <Box
      component="nav"
      aria-label="Models"
      sx={{ width: 236, flexShrink: 0, px: 1, pb: 1, overflow: 'auto', borderRight: 1, borderColor: 'divider' }}
    >
      {groups.map(([heading, entries]) => (
        <div key={heading}>
          <Typography variant="h3" component="h2" color="textSecondary" sx={{ px: 1, pt: 2, pb: 0.5 }}>
            {heading}
          </Typography>
          {entries.map((entry) => (
            <ListItemButton
              key={entry.view[1]}
              selected={entry === allEntries[currentIndex]}
              aria-current={entry === allEntries[currentIndex]}
              onClick={() => setView(entry.view)}
              sx={{ display: 'block', px: 1, py: 0.75, borderRadius: 1 }}
            >
              <Box sx={{ display: 'flex', alignItems: 'center', gap: 1 }}>
                <Typography noWrap title={entry.title} sx={{ flex: 1, fontWeight: 500 }}>
                  {entry.title}
                </Typography>
                {entry.badge}
              </Box>
              <Typography noWrap variant="caption" component="p" color="textSecondary" title={entry.detail}>
                {entry.detail}
              </Typography>
            </ListItemButton>
          ))}
        </div>
      ))}
    </Box>
  );
}
