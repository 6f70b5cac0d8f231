import PassedIcon from '@mui/icons-material/CheckCircleOutlined';
import FailedIcon from '@mui/icons-material/HighlightOff';
import WaitingIcon from '@mui/icons-material/HourglassEmpty';
import { Box, Button, Link, Stack, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useTransition } from 'react';
import { Link as RouteLink } from 'react-router';
import type { PromotionCheck, PromotionStatus } from '../../../../main/features/labelling/promotion-checks.ts';
import { api, client, isJobActive, useJobs } from '../../../bridge/api.ts';
import { Panel } from '../../../components/Panel.tsx';
import { ignoreRepeatedClicks } from '../../../components/single-click.ts';
import { useToastOnError, useUndoableAction } from '../../../components/use-action.ts';
import { VerdictChanges } from '../../models/VerdictChanges.tsx';
import type { LabellingState } from '../labelling-state.ts';

const STATE_MESSAGES: Record<PromotionStatus['state'], string> = {
  offered: 'can be promoted. It passed every check on flows that it never saw.',
  checking: 'has passed so far. Label a sample of the verdicts that it would change to finish the test.',
  withheld: 'failed a check. Detection stays as it is, and another is trained as labels arrive.',
};

function CheckLine({ check: { title, detail, passed } }: { check: PromotionCheck }): ReactNode {
  return (
    <Box
      component="li"
      sx={{ display: 'grid', gridTemplateColumns: 'auto 140px 1fr', gap: 1, py: 0.4, typography: 'body2' }}
    >
      {passed === true && <PassedIcon fontSize="small" color="success" titleAccess="Passed" />}
      {passed === false && <FailedIcon fontSize="small" color="error" titleAccess="Failed" />}
      {passed === null && <WaitingIcon fontSize="small" color="action" titleAccess="Waiting" />}
      <Box sx={{ overflowWrap: 'anywhere' }}>{title}</Box>
      <Box sx={{ color: 'text.secondary' }}>{detail}</Box>
    </Box>
  );
}

function PromotedModels(): ReactNode {
  const perform = useUndoableAction();
  const models = useQuery(api.models.list.queryOptions()).data?.filter(({ inUse }) => inUse) ?? [];
  return models.map(({ id, name }) => (
    <Stack
      key={id}
      direction="row"
      sx={{ alignItems: 'center', gap: 1, pt: 1.5, borderTop: 1, borderColor: 'divider' }}
    >
      <Typography variant="body2" sx={{ flex: 1 }}>
        In use:{' '}
        <Link component={RouteLink} to={`/models?model=${id}`} underline="always">
          {name}
        </Link>
      </Typography>
      <Button onClick={ignoreRepeatedClicks(() => perform(client.models.rollBack.mutate({ id })))}>Roll back</Button>
    </Stack>
  ));
}

export function CandidatePanel({ labelling: { task, method, openTab } }: { labelling: LabellingState }): ReactNode {
  const perform = useUndoableAction();
  const attempt = useToastOnError();
  const [isPromoting, startTransition] = useTransition();
  const { candidate, unmetPrecondition } = useQuery(api.labelling.candidate.queryOptions({ task })).data ?? {};
  const isTraining = useJobs().some((job) => job.name === 'trainCandidate' && isJobActive(job));
  const promoteCandidate = (): void =>
    startTransition(async () => void (await perform(client.labelling.promote.mutate({ task }))));
  const trainButton = (
    <Button
      disabled={isTraining || isPromoting || unmetPrecondition !== null}
      onClick={() => attempt(client.labelling.trainCandidate.mutate({ task, ...method }))}
    >
      {isTraining ? 'Trying a model…' : 'Try a model now'}
    </Button>
  );
  return (
    <Panel title="Next model" actions={trainButton}>
      <Stack sx={{ gap: 1.5 }}>
        {candidate ? (
          <>
            <Typography>
              <b>{candidate.name}</b> {STATE_MESSAGES[candidate.state]}
            </Typography>
            <Box component="ul" aria-label="Checks" sx={{ m: 0, p: 0 }}>
              {candidate.checks.map((check) => (
                <CheckLine key={check.title} check={check} />
              ))}
            </Box>
            {candidate.state !== 'withheld' && <VerdictChanges preview={candidate.preview} />}
          </>
        ) : (
          <Typography color="textSecondary">
            A model is trained as labels arrive, and can be promoted only if it does no worse than today’s detection.{' '}
            {unmetPrecondition}
          </Typography>
        )}
        {candidate?.state === 'checking' && <Button onClick={() => openTab('queue')}>Label the sample</Button>}
        {candidate?.state === 'offered' && (
          <Stack direction="row" sx={{ alignItems: 'center', gap: 1.5 }}>
            <Button
              variant="contained"
              disabled={isPromoting || isTraining}
              onClick={promoteCandidate}
              sx={{ flexShrink: 0 }}
            >
              Promote and rescore
            </Button>
            <Typography variant="body2" color="textSecondary">
              Your labels and closed alerts stay, and it can be rolled back.
            </Typography>
          </Stack>
        )}
        <PromotedModels />
      </Stack>
    </Panel>
  );
}
