import type { FileRequest } from '../../main/app/desktop/messages.ts';

export interface FileAccess {
  /** Shows a file picker and returns paths that the API can read. Empty if the user cancelled. */
  choose(request: FileRequest): Promise<string[]>;
  /** Returns paths that the API can read for dropped files. */
  resolvePaths(droppedFiles: File[]): Promise<string[]>;
  /** Calls `write` with a path to create, and delivers that file to the user. Returns false if the user cancelled. */
  save(name: string, write: (path: string) => Promise<unknown>): Promise<boolean>;
  onOpen(listener: (paths: string[]) => void): void;
}

interface ConnectionEvents {
  onOpen(): void;
  onClose(): void;
  onMessage(text: string): void;
}

/** The environment that hosts the page: an Electron window or a browser. */
export interface Host {
  /** Connects to the workspace process, reconnecting when needed. Returns the send function. */
  connect(events: ConnectionEvents): (text: string) => void;
  files: FileAccess;
  /** Brings the window to the front. */
  focusWindow(): void;
  /** Switches to another workspace. Absent in a browser, because a server has a fixed workspace. */
  openWorkspace?(directory: string): void;
}
