/**
 * Frees `buffer` without waiting for garbage collection, which detaches its views. Use it only for very large buffers:
 * after the first call, V8 adds a detach check to every typed array access on this thread.
 */
export function freeBuffer(buffer: ArrayBufferLike): void {
  (buffer as ArrayBuffer).transfer(0);
}
