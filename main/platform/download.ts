const TIMEOUT_MS = 120_000;

export interface DownloadRequest {
  url: string;
  maxBytes: number;
}

type Fetch = (
  url: string,
  init: { signal: AbortSignal },
) => Promise<{ ok: boolean; status: number; body: AsyncIterable<Uint8Array> | null }>;
type Downloader = (request: DownloadRequest, signal?: AbortSignal) => Promise<Uint8Array>;

/** Reads the response body with `fetch`, within the request's size limit and a timeout. */
export async function fetchWithLimits(
  fetch: Fetch,
  { url, maxBytes }: DownloadRequest,
  signal?: AbortSignal,
): Promise<Buffer> {
  signal?.throwIfAborted();
  using cleanup = new DisposableStack();
  const controller = cleanup.adopt(new AbortController(), (pending) => pending.abort());
  const timeoutError = new Error(`the download did not finish in ${TIMEOUT_MS / 60_000} minutes`);
  cleanup.adopt(
    setTimeout(() => controller.abort(timeoutError), TIMEOUT_MS),
    clearTimeout,
  );
  signal?.addEventListener('abort', () => controller.abort(signal.reason), { signal: controller.signal });
  try {
    const response = await fetch(url, { signal: controller.signal });
    if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body) {
      size += chunk.length;
      if (size > maxBytes) throw new Error(`the response is larger than ${Math.round(maxBytes / 1e6)} MB`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    // fetch reports a network failure as a TypeError whose cause has the detail.
    throw error instanceof TypeError && error.cause ? error.cause : error;
  }
}

/** Node's global fetch ignores `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`. */
let downloader: Downloader = async (request, signal) => {
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  await using cleanup = new AsyncDisposableStack();
  const dispatcher = cleanup.adopt(new EnvHttpProxyAgent(), (agent) => agent.destroy());
  return await fetchWithLimits((url, init) => fetch(url, { ...init, dispatcher }), request, signal);
};

/** Called once by the entry point of each desktop process, which uses the system's proxy and certificates. */
export function setDownloader(replacement: Downloader): void {
  downloader = replacement;
}

/** Downloads at most `maxBytes` from `url`, through the configured proxy. Call it only when the user asks. */
export async function downloadUrl(url: string, maxBytes: number, signal?: AbortSignal): Promise<Buffer> {
  return Buffer.from(await downloader({ url, maxBytes }, signal));
}
