import { normalizeClassName } from '../../shared/api/classes.ts';
import { type Category, type Verdict, VERDICT_CLASS_NAMES } from '../../shared/flows/verdicts.ts';

/** The verdict, service and category that a class of a user's model maps to. */
export interface ClassMapping {
  /** Undefined for every class of a category model, or of a model with no recognised class name. */
  verdict?: Verdict;
  service: string;
  category?: Category;
}

const VERDICT_NAMES: [Verdict, RegExp][] = [
  ['benign', /^(benign|normal|clean|background|legit(imate)?|clearnet|ordinary|regular|harmless|good|negative)\b/],
  ['benign', /^(0(\.0)?|false|no|none)$|^(non|not|no)-?(tor|vpn|i2p|darknet|attack|malicious)\b/],
  ['tor', /\b(tor|obfs4|snowflake|meek)\b/],
  ['vpn', /\b(vpn|openvpn|wireguard|ipsec|l2tp|pptp)\b/],
  ['i2p', /\bi2p\b/],
  // "Darknet" names no specific tunnel, so it maps to the most general one.
  ['proxy', /\b(proxy|socks[45]?|shadowsocks|darknet|tunnel)\b/],
];

const CATEGORY_NAMES: [Category, RegExp][] = [
  ['audio-streaming', /^audio(-?streaming)?$/],
  ['video-streaming', /^(video(-?streaming)?|streaming)$/],
  ['browsing', /^(browsing|web)$/],
  ['chat', /^chat$/],
  ['email', /^(e-?)?mail$/],
  ['file-transfer', /^(file-?transfer|ft)$/],
  ['p2p', /^(p2p|(bit)?torrent)$/],
  ['voip', /^voip$/],
];

function findFirstMatch<Name>(names: [Name, RegExp][], key: string): Name | undefined {
  return names.find(([, pattern]) => pattern.test(key))?.[0];
}

/** Once any class names a verdict, a bare category such as `CHAT` beside `VPN-CHAT` is benign, and the rest are attacks. */
export function mapClassesToVerdicts(classes: string[]): ClassMapping[] {
  const parsed = classes.map((name) => {
    const key = normalizeClassName(name);
    const category = findFirstMatch(CATEGORY_NAMES, key.replace(/^(non-?)?(vpn|tor|i2p)-/, ''));
    return { name, key, category, namedVerdict: findFirstMatch(VERDICT_NAMES, key) };
  });
  const givesVerdicts = parsed.some(({ namedVerdict }) => namedVerdict);
  return parsed.map(({ name, key, category, namedVerdict }) => {
    const verdict = namedVerdict ?? (givesVerdicts ? (category ? 'benign' : 'attack') : undefined);
    const isPlain = verdict && (key === verdict || category || /^(1(\.0)?|true|yes)$/.test(key));
    return { verdict, service: isPlain ? VERDICT_CLASS_NAMES[verdict] : name, category };
  });
}

/** The classes that count as a detection. */
export function listFlaggedClasses(classes: string[]): number[] {
  return mapClassesToVerdicts(classes).flatMap(({ verdict = 'benign' }, label) =>
    verdict === 'benign' ? [] : [label],
  );
}
