import type { PrintRequest, ProcessKind } from '../../platform/platform.ts';
import type { SerializedError } from '../../shared/errors.ts';
import type { MainServices } from './main-services.ts';

/** A utility process's call to one of the main process's services. */
export type ServiceRequest = { type: 'service'; id: number; name: keyof MainServices; input: unknown };
export type ServiceResponse = { type: 'service'; id: number; result?: unknown; error?: SerializedError };

/** What the workspace process asks of Electron's main process, which alone can start processes and print. */
export type ToMain =
  | { type: 'opened' }
  | { type: 'refused'; cause: string }
  | { type: 'start'; id: number; kind: ProcessKind }
  | { type: 'send'; id: number; message: unknown }
  | { type: 'kill'; id: number }
  | { type: 'print'; id: number; request: PrintRequest };

export type ToWorkspace =
  | { type: 'page' }
  | { type: 'close' }
  | { type: 'message'; id: number; message: unknown }
  | { type: 'exit'; id: number }
  | { type: 'printed'; id: number; pdf: Uint8Array | Error };

export interface FileRequest {
  title: string;
  multiple?: boolean;
  folder?: boolean;
}

/** The API that the preload script exposes to the sandboxed page. */
export interface DesktopBridge {
  /** `onOpen` is called again whenever the workspace process has been replaced. */
  connect(onOpen: () => void, onMessage: (text: string) => void): void;
  send(text: string): void;
  chooseFiles(request: FileRequest): Promise<string[]>;
  chooseSavePath(name: string): Promise<string | null>;
  raise(): void;
  openWorkspace(directory: string): void;
  getFilePath(file: File): string;
  /** Files that the user opened from the menu, the dock or a file manager. */
  onOpenFiles(listener: (paths: string[]) => void): void;
}
