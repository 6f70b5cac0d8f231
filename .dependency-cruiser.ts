import type { IConfiguration, IForbiddenRuleType } from 'dependency-cruiser';

/** A directory of `main/` imports only from those before it. */
const LAYERS = ['shared', 'platform', 'ml', 'ingest', 'detection', 'storage', 'features', 'app'];

function createForbiddenRule(name: string, from: object, to: object, scope?: 'folder'): IForbiddenRuleType {
  return { name, severity: 'error', from, to, scope };
}

const config: IConfiguration = {
  forbidden: [
    ...LAYERS.slice(0, -1).map((layer, index) =>
      createForbiddenRule(
        `layer-${layer}`,
        { path: `^main/${layer}/` },
        { path: `^main/(${LAYERS.slice(index + 1).join('|')})/` },
      ),
    ),
    createForbiddenRule('no-import-cycle', {}, { circular: true }),
    createForbiddenRule(
      'no-feature-cycle',
      { path: '^main/features/[^/]+$' },
      { path: '^main/features/[^/]+$', circular: true },
      'folder',
    ),
    createForbiddenRule(
      'features-import-index-only',
      { path: '^main/features/([^/]+)/' },
      { path: '^main/features/', pathNot: ['^main/features/$1/', '^main/features/[^/]+/index\\.ts$'] },
    ),
    createForbiddenRule('main-imports-no-renderer', { path: '^main/' }, { path: '^(renderer|preload|test)/' }),
    createForbiddenRule(
      'electron-in-desktop-only',
      { pathNot: '^(main/app/desktop|preload)/' },
      { path: 'node_modules/electron/' },
    ),
    createForbiddenRule(
      'renderer-imports-shared-only',
      { path: '^(renderer|preload)/' },
      { path: '^main/', pathNot: '^main/shared/', dependencyTypesNot: ['type-only'] },
    ),
    createForbiddenRule('shared-needs-no-node', { path: '^(renderer|main/shared)/' }, { dependencyTypes: ['core'] }),
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};

export default config;
