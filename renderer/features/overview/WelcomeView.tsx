import { Box, Button, Paper, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import { VERDICTS } from '../../../main/shared/flows/verdicts.ts';
import logo from '../../../resources/icons/icon.svg';
import { client, useJobs } from '../../bridge/api.ts';
import { useImport } from '../../components/use-import.ts';
import { VerdictChip } from '../../components/VerdictChip.tsx';

const INPUT_DESCRIPTIONS = {
  Captures: 'pcap and pcapng, plain or compressed. Packets give the strongest evidence.',
  'Sensor logs': 'Zeek and Suricata logs, in a file, a folder or a zip.',
  'Flow records': 'NetFlow and IPFIX, and tables such as CICFlowMeter’s.',
};

export function WelcomeView(): ReactNode {
  const { chooseFiles, importPaths } = useImport();
  const hasRunningJob = useJobs().some(({ state }) => state === 'running');
  const openSample = (): void => importPaths(client.overview.samplePath.query().then((path) => [path]));
  return (
    <Stack sx={{ m: 'auto', alignItems: 'center', maxWidth: 720, gap: 1.5, textAlign: 'center' }}>
      <img src={logo} alt="" width={64} height={64} />
      <Typography variant="h4" component="h2">
        See who uses Tor, a VPN or a covert proxy
      </Typography>
      <Typography color="textSecondary" sx={{ maxWidth: 460, fontSize: 14 }}>
        Drop traffic anywhere in this window. Nightjar finds the tunnels in it and says why, and sends nothing anywhere.
      </Typography>
      <Stack direction="row" sx={{ gap: 0.75 }}>
        {VERDICTS.filter((verdict) => verdict !== 'benign').map((verdict) => (
          <VerdictChip key={verdict} verdict={verdict} />
        ))}
      </Stack>
      <Stack direction="row" sx={{ gap: 1, my: 2, button: { height: 36, px: 2, fontSize: 13 } }}>
        <Button variant="contained" loading={hasRunningJob} onClick={openSample}>
          Open the sample
        </Button>
        <Button onClick={chooseFiles}>Import files</Button>
      </Stack>
      <Box sx={{ display: 'grid', gridTemplateColumns: 'repeat(3, 1fr)', gap: 1.5, textAlign: 'left' }}>
        {Object.entries(INPUT_DESCRIPTIONS).map(([title, text]) => (
          <Paper key={title} variant="outlined" sx={{ p: 1.5 }}>
            <Typography variant="h3" gutterBottom>
              {title}
            </Typography>
            <Typography variant="body2" color="textSecondary">
              {text}
            </Typography>
          </Paper>
        ))}
      </Box>
    </Stack>
  );
}
