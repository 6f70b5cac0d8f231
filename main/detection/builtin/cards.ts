import fs from 'node:fs';
import { getResourcePath } from '../../platform/paths.ts';

export interface BuiltinCard {
  name: string;
  /** The whole card, in Markdown. */
  text: string;
  purpose: string;
  limits: string[];
}

/** Each card's first sentence is its purpose, and its last section lists its limits. */
export function readBuiltinCards(): BuiltinCard[] {
  const names = fs.readdirSync(getResourcePath('models')).flatMap((file) => /^.+(?=\.model$)/.exec(file)?.[0] ?? []);
  return names.map((name) => {
    const text = fs.readFileSync(getResourcePath(`models/${name}.md`), 'utf8');
    const limits = text.split('## Limits')[1]?.match(/(?<=^- ).+/gm) ?? [];
    return { name, text, purpose: /^[^#\s].*?\.(?=\s)/m.exec(text)?.[0] ?? '', limits };
  });
}
