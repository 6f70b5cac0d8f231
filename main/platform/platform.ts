export type ProcessKind = 'ingest' | 'train' | 'infer';

export interface ProcessEvents {
  onMessage(message: unknown): void;
  /** Called once, after the last message, however the process ended. */
  onExit(): void;
}

export interface ProcessHandle {
  send(message: unknown): void;
  kill(): void;
}

/** A page to print. The header and footer are HTML, in Chromium's template form. */
export interface PrintRequest {
  html: string;
  header: string;
  footer: string;
}

/** The operations that differ between Electron and plain Node. */
export interface Platform {
  startProcess(kind: ProcessKind, events: ProcessEvents): ProcessHandle;
  printToPdf(request: PrintRequest): Promise<Uint8Array>;
}

/** A4, with margins in inches that leave room for the header and footer. */
export const PAGE_MARGINS = { top: 0.85, bottom: 0.85, left: 0.7, right: 0.7 };
