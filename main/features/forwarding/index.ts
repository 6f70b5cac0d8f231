export { enqueueAlerts } from './enqueue.ts';
