import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { net, protocol, session } from 'electron';
import { CONTENT_SECURITY_POLICY } from '../../platform/content-policy.ts';
import { RENDERER_DIRECTORY } from '../../platform/paths.ts';

export const SCHEME = 'nightjar';
export const APP_URL = `${SCHEME}://app/`;

const ALLOWED_PERMISSIONS = ['clipboard-sanitized-write', 'notifications'];

/** Must be called before the app is ready. */
export function declareScheme(): void {
  protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges: { standard: true, secure: true } }]);
}

/** Serves the page's own files, and nothing else, in place of `file://`. */
export function serveApp(): void {
  protocol.handle(SCHEME, async (request) => {
    const { pathname } = new URL(request.url);
    const file = path.join(RENDERER_DIRECTORY, pathname === '/' ? 'index.html' : decodeURIComponent(pathname));
    if (!file.startsWith(RENDERER_DIRECTORY + path.sep)) return new Response(null, { status: 404 });
    const { body, headers } = await net.fetch(pathToFileURL(file).href);
    return new Response(body, { headers: [...headers, ['Content-Security-Policy', CONTENT_SECURITY_POLICY]] });
  });
  const { defaultSession } = session;
  defaultSession.setPermissionRequestHandler((_, permission, respond) =>
    respond(ALLOWED_PERMISSIONS.includes(permission)),
  );
  // The spell checker would fetch its dictionaries.
  defaultSession.setSpellCheckerEnabled(false);
  defaultSession.setSpellCheckerLanguages([]);
}
