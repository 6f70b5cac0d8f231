import MoreIcon from '@mui/icons-material/MoreHoriz';
import { Button, Stack, Tooltip } from '@mui/material';
import type { ReactNode } from 'react';
import type { AlertPeer } from '../../../main/features/alerts/detail.ts';
import type { Alert } from '../../../main/features/alerts/queue.ts';
import { RESOLUTION_DESCRIPTIONS, RESOLUTION_TITLES } from '../../../main/shared/api/triage.ts';
import { useCommands } from '../../components/commands.tsx';
import { MenuButton } from '../../components/forms/MenuButton.tsx';
import { ShortcutKeys } from '../../components/ShortcutKeys.tsx';
import { ignoreRepeatedClicks } from '../../components/single-click.ts';
import { isAwaitingTriage, isClosable, useAlertActions } from './use-alert-actions.tsx';
import type { AlertQueue } from './use-alert-queue.ts';

interface ActionBarProps {
  queue: AlertQueue;
  alert: Alert;
  /** The current alert's peers. Empty until they have loaded. */
  peers: AlertPeer[];
}

export function ActionBar({ queue, alert, peers }: ActionBarProps): ReactNode {
  const { closeCommands, reopen, escalate, otherCommands, dialog } = useAlertActions(queue, alert, peers);
  useCommands('Alert', [...closeCommands, ...otherCommands]);

  return (
    <Stack
      direction="row"
      role="group"
      aria-label="Decide"
      sx={{
        alignItems: 'center',
        flexWrap: 'wrap',
        gap: 0.75,
        px: 1.5,
        py: 0.75,
        minHeight: 46,
        flexShrink: 0,
        borderBottom: 1,
        borderColor: 'divider',
        button: { gap: 0.75, px: 1 },
      }}
    >
      {isClosable(alert) &&
        closeCommands.map(({ resolution, title, keys, run }) => (
          <Tooltip key={resolution} title={`${title}. ${RESOLUTION_DESCRIPTIONS[resolution]}.`} describeChild>
            <Button onClick={ignoreRepeatedClicks(run)}>
              {RESOLUTION_TITLES[resolution]} <ShortcutKeys keys={keys[0]} />
            </Button>
          </Tooltip>
        ))}
      {alert.status === 'closed' && (
        <Button onClick={ignoreRepeatedClicks(reopen.run)}>
          Reopen <ShortcutKeys keys="r" />
        </Button>
      )}
      <Stack direction="row" sx={{ gap: 0.75, ml: 'auto' }}>
        {isAwaitingTriage(alert) && (
          <Tooltip title="Escalate to a case (E)" describeChild>
            <Button variant="contained" onClick={escalate.run}>
              Escalate
            </Button>
          </Tooltip>
        )}
        <MenuButton
          aria-label="More actions"
          endIcon={null}
          options={otherCommands
            .filter(({ disabled }) => !disabled)
            .map(({ title, keys, run }) => ({ label: title, keys: keys?.[0], run }))}
        >
          <MoreIcon />
        </MenuButton>
      </Stack>
      {dialog}
    </Stack>
  );
}
