/** Aborts on SIGINT or SIGTERM. */
export function createInterruptSignal(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => controller.abort(new Error('cancelled')));
  return controller.signal;
}
