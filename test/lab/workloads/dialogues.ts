import { createRng, type Rng } from '../rng.ts';

/** One message. Unless `isScheduled`, its sender first waits for all earlier messages from the other side. */
interface Turn {
  isFromClient: boolean;
  bytes: number;
  pauseMs: number;
  isScheduled?: boolean;
}

const createClientTurn = (bytes: number, pauseMs = 0): Turn => ({ isFromClient: true, bytes, pauseMs });
const createServerTurn = (bytes: number, pauseMs = 0): Turn => ({ isFromClient: false, bytes, pauseMs });
const repeatTurns = (repeatCount: number, createTurns: () => Turn[]) =>
  Array.from({ length: repeatCount }, createTurns).flat();

function drawChatTurns({ drawLogUniform, drawBoolean, drawInteger }: Rng) {
  const receiptBytes = drawInteger(20, 90);
  return [
    ...repeatTurns(3, () => [createClientTurn(drawLogUniform(40, 600)), createServerTurn(drawLogUniform(60, 2500))]),
    ...repeatTurns(80, () => {
      const [createTurn, createReceipt] = drawBoolean(0.5)
        ? [createClientTurn, createServerTurn]
        : [createServerTurn, createClientTurn];
      return [createTurn(drawLogUniform(50, 700), drawLogUniform(600, 7000)), createReceipt(receiptBytes)];
    }),
  ];
}

function drawMailTurns({ drawLogUniform, drawBoolean, drawInteger }: Rng) {
  return [
    ...repeatTurns(drawInteger(3, 7), () => [
      createClientTurn(drawLogUniform(14, 90)),
      createServerTurn(drawLogUniform(20, 700)),
    ]),
    ...repeatTurns(drawInteger(1, 3), () => {
      const messageBytes = drawLogUniform(3000, 120_000);
      return drawBoolean(0.4)
        ? [createClientTurn(messageBytes), createServerTurn(drawInteger(30, 80))]
        : [createClientTurn(drawInteger(30, 80)), createServerTurn(messageBytes)];
    }),
  ];
}

/** A BitTorrent peer: requests of 17 bytes, and blocks of 16 KiB both ways. */
function drawPeerTurns({ drawLogUniform, drawBoolean, drawInteger }: Rng) {
  const maxPauseMs = drawLogUniform(250, 2500);
  const uploadProbability = drawInteger(2, 6) / 10;
  return [
    ...[
      createClientTurn(68),
      createServerTurn(68),
      createClientTurn(drawInteger(100, 400)),
      createServerTurn(drawInteger(100, 900)),
    ],
    ...repeatTurns(400, () => {
      const [createRequest, createBlock] = drawBoolean(uploadProbability)
        ? [createServerTurn, createClientTurn]
        : [createClientTurn, createServerTurn];
      return [createRequest(17 * drawInteger(1, 3), drawInteger(0, maxPauseMs)), createBlock(16_397)];
    }),
  ];
}

function drawCallTurns({ drawInteger, pick }: Rng) {
  const frameMs = pick([20, 20, 30, 40, 60]);
  const bytes = drawInteger(50, 190);
  const jitterBytes = pick([0, 15, 40]);
  const createFrame = (createTurn: typeof createClientTurn) => ({
    ...createTurn(bytes + drawInteger(-jitterBytes, jitterBytes), frameMs),
    isScheduled: true,
  });
  return [
    createClientTurn(bytes),
    ...repeatTurns(120_000 / frameMs, () => [createFrame(createServerTurn), createFrame(createClientTurn)]),
  ];
}

/** A random protocol: a handshake of any shape, then messages of any size, like messengers, games and agents. */
function drawRandomTurns({ drawLogUniform, drawBoolean, drawInteger, pick }: Rng) {
  const blockBytes = pick([1, 1, 4, 16]);
  const drawSize = (low: number, high: number) => Math.ceil(drawLogUniform(low, high) / blockBytes) * blockBytes;
  const maxHandshakeBytes = pick([150, 700, 700, 3000]);
  const maxClientBytes = drawLogUniform(60, 3000);
  const maxServerBytes = drawLogUniform(100, 30_000);
  const maxPauseMs = drawLogUniform(10, 1500);
  return [
    ...repeatTurns(drawInteger(1, 3), () => [
      createClientTurn(drawSize(32, maxHandshakeBytes)),
      createServerTurn(drawSize(16, drawBoolean(0.8) ? maxHandshakeBytes : 6000)),
    ]),
    ...repeatTurns(drawLogUniform(3, 60), () => [
      drawBoolean(0.5)
        ? createClientTurn(drawSize(16, maxClientBytes), drawInteger(0, maxPauseMs))
        : createServerTurn(drawSize(16, maxServerBytes)),
    ]),
  ];
}

/** A game or a video call: steady datagrams both ways, of sizes that differ by direction. */
function drawStreamTurns({ drawLogUniform, drawInteger }: Rng) {
  const drawDirection = (createTurn: typeof createClientTurn) => {
    const maxBytes = drawLogUniform(60, 1250);
    const frameMs = drawLogUniform(15, 120);
    const minBytes = drawInteger(24, maxBytes);
    return repeatTurns(Math.round(120_000 / frameMs), () => [
      { ...createTurn(drawInteger(minBytes, maxBytes), frameMs), isScheduled: true },
    ]);
  };
  return [
    createClientTurn(drawLogUniform(40, 1200)),
    ...drawDirection(createClientTurn),
    ...drawDirection(createServerTurn),
  ];
}

const DIALOGUES = {
  chat: drawChatTurns,
  mail: drawMailTurns,
  swap: drawPeerTurns,
  call: drawCallTurns,
  invented: drawRandomTurns,
  stream: drawStreamTurns,
};
export type Dialogue = keyof typeof DIALOGUES;
const DIALOGUE_NAMES = Object.keys(DIALOGUES) as Dialogue[];

/**
 * Offset of the seed in the client's first message (RTP's SSRC field). Both ends derive the same turns from the seed.
 */
export const SEED_OFFSET = 8;

export function drawDialogueSeed(dialogue: Dialogue, rng: Rng) {
  return (
    rng.drawInteger(0, 2 ** 32 / DIALOGUE_NAMES.length - 2) * DIALOGUE_NAMES.length + DIALOGUE_NAMES.indexOf(dialogue)
  );
}

export function buildDialogue(seed: number) {
  const name = DIALOGUE_NAMES[seed % DIALOGUE_NAMES.length];
  return { name, turns: DIALOGUES[name](createRng(String(seed))) };
}
