import { CATEGORIES, type Verdict, VERDICT_CLASS_NAMES, VERDICTS } from '../flows/verdicts.ts';

/** The classification tasks that a label can belong to. */
export const LABEL_TASKS = ['traffic', 'category', 'attack'] as const;
export type LabelTask = (typeof LABEL_TASKS)[number];

export const TASK_TITLES: Record<LabelTask, string> = {
  traffic: 'Traffic type',
  category: 'Category',
  attack: 'Attack class',
};

export interface LabelClass {
  name: string;
  /** The verdict that the class maps to. Null for a category. */
  verdict: Verdict | null;
  /** Added by an analyst. */
  isCustom: boolean;
}

const ATTACK_CLASSES = 'Reconnaissance Exploits DoS Fuzzers Generic Analysis Backdoor Shellcode Worms'.split(' ');
const CATEGORY_TITLES: Partial<Record<string, string>> = { p2p: 'P2P', voip: 'VoIP' };

const createBuiltinClass = (name: string, verdict: Verdict | null): LabelClass => ({ name, verdict, isCustom: false });

export const BUILTIN_CLASSES: Record<LabelTask, LabelClass[]> = {
  traffic: VERDICTS.map((verdict) => createBuiltinClass(VERDICT_CLASS_NAMES[verdict], verdict)),
  category: CATEGORIES.map((key) =>
    createBuiltinClass(CATEGORY_TITLES[key] ?? key[0].toUpperCase() + key.slice(1).replace('-', ' '), null),
  ),
  attack: [createBuiltinClass('Normal', 'benign'), ...ATTACK_CLASSES.map((name) => createBuiltinClass(name, 'attack'))],
};

/** Only `label` assigns a class. The others remove a flow from the queue until it is revisited. */
export const ANSWERS = ['label', 'unsure', 'skip'] as const;
export type Answer = (typeof ANSWERS)[number];

export const LABEL_SOURCE_TITLES = {
  queue: 'Queue',
  grid: 'Grid',
  twin: 'As a duplicate',
  edit: 'Edited',
  triage: 'Triage',
  import: 'Imported',
};
export type LabelSource = keyof typeof LABEL_SOURCE_TITLES;

/** One answer labels at most this many duplicates of a flow. */
export const MAX_DUPLICATES = 2000;

/** Active learning query strategies. */
export const STRATEGY_TITLES = {
  default: 'Nightjar',
  'least-confidence': 'Least confidence',
  margin: 'Margin',
  entropy: 'Entropy',
  committee: 'Committee disagreement',
  random: 'Random',
};
export const STRATEGY_NAMES = Object.keys(STRATEGY_TITLES) as (keyof typeof STRATEGY_TITLES)[];
