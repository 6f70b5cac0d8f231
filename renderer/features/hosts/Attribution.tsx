import { Box, Link, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import { Link as RouteLink } from 'react-router';
import type { HostDescription } from '../../../main/features/hosts/describe-host.ts';
import { formatLeasePeriod, formatOwnerName } from '../../../main/shared/flows/address-owners.ts';
import { Panel } from '../../components/Panel.tsx';
import { useTimeFormatter } from '../../components/Time.tsx';

function Unattributed({ isGateway }: Pick<HostDescription, 'isGateway'>): ReactNode {
  return (
    <>
      <Typography variant="subtitle2" component="p">
        {isGateway ? 'Gateway' : 'Unattributed'}
      </Typography>
      <Typography variant="body2" color="textSecondary">
        {isGateway
          ? 'This address stands for many machines, so its flows cannot be tied to one person.'
          : 'No asset list or DHCP lease names this address at the time of these flows.'}{' '}
        <Link component={RouteLink} to="/sources?tab=network">
          {isGateway ? 'Change the gateways' : 'Add one'}
        </Link>
      </Typography>
    </>
  );
}

/** Lists the address's owners during the time range, each with the file that names it. */
export function Attribution({ host }: { host?: HostDescription }): ReactNode {
  const clock = useTimeFormatter();
  return (
    <Panel title="Attribution">
      {host?.holders.length === 0 && <Unattributed isGateway={host.isGateway} />}
      <Stack
        tabIndex={host?.holders.length ? 0 : undefined}
        sx={{ gap: 1, maxHeight: 132, overflow: 'auto', overflowWrap: 'anywhere' }}
      >
        {host?.holders.map((owner, index) => (
          <Box key={index}>
            <Typography variant="subtitle2" component="p">
              <bdi>{formatOwnerName(owner)}</bdi>
            </Typography>
            <Typography variant="body2" color="textSecondary">
              {owner.kind === 'leases' ? 'Lease' : 'Asset'} in <bdi>{owner.source}</bdi>,{' '}
              {formatLeasePeriod(owner, clock) || 'undated'}
              {owner.mac && (owner.name ?? owner.user) && ` · ${owner.mac}`}
            </Typography>
          </Box>
        ))}
      </Stack>
    </Panel>
  );
}
