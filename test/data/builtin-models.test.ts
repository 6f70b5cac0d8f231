import { expect, test } from 'vitest';
import { reduceToFlowRecords, scoreFile } from '../lab/score-file.ts';
import { getRealDataPath } from '../support/real-data.ts';

const createReasonFilter = (kind: string) => (flow: { reasons: { kind: string }[] }) =>
  flow.reasons.some((reason) => reason.kind === kind);

test.each([
  ['shadowsocks-tcp', 'opaque-model'],
  ['vmess-tcp', 'opaque-model'],
  ['trojan-tcp-tls', 'nested-tls-model'],
  ['vmess-tcp-tls', 'nested-tls-model'],
])('a model trained in the lab recognises a public capture of %s', async (name, kind) => {
  const flows = await scoreFile(getRealDataPath(`captures/labelled/proxy/tls_heur__${name}.pcapng`));
  expect(flows.filter(createReasonFilter(kind))).toMatchObject([{ verdict: 'proxy' }]);
});

test.each(['wa_voice', 'KakaoTalk_talk', 'viber', 'line', 'discord', 'youtube_quic', 'quic-28', 'teams', 'webex'])(
  'the calls and streams in %s raise no alert from flow records alone',
  async (name) => {
    const flows = await scoreFile(getRealDataPath(`captures/labelled/benign/${name}.pcap`), reduceToFlowRecords);
    expect(flows.filter(({ verdict }) => verdict !== 'benign')).toEqual([]);
  },
);
