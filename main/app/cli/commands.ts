import type { Command } from 'commander';

/** Every command, in the order of the help text. */
export const COMMANDS: Record<string, () => Promise<{ registerCommand(program: Command): void }>> = {
  // Reading and scoring
  scan: () => import('./commands/scan.ts'),
  flows: () => import('./commands/flows.ts'),

  // The workspace
  import: () => import('./commands/import-command.ts'),
  watch: () => import('./commands/watch.ts'),
  collect: () => import('./commands/collect.ts'),
  query: () => import('./commands/query.ts'),
  case: () => import('./commands/case.ts'),
  report: () => import('./commands/report.ts'),
  backup: () => import('./commands/backup.ts'),
  restore: () => import('./commands/restore.ts'),
  cluster: () => import('./commands/cluster.ts'),

  // Models
  train: () => import('./commands/train.ts'),
  predict: () => import('./commands/predict.ts'),
  evaluate: () => import('./commands/evaluate.ts'),
  compare: () => import('./commands/compare.ts'),
  simulate: () => import('./commands/simulate.ts'),

  // Evidence images
  images: () => import('./commands/images.ts'),

  // The installation
  serve: () => import('./commands/serve.ts'),
  doctor: () => import('./commands/doctor.ts'),
};
