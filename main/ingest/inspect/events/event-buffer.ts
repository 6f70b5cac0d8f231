import { EventCollector, type FlowEvent, mergeEvents } from '../../../shared/flows/events.ts';
import type { ObservedRow } from '../../capture/packet.ts';

/** A million flows may be open, most with one request and response, so a collector is allocated only beyond this. */
const MAX_UNCOLLECTED_EVENTS = 2;

function collectEvents(events: FlowEvent[]): EventCollector {
  const collector = new EventCollector();
  for (const event of events) collector.add(event);
  return collector;
}

/** Holds an open flow's events. */
export class EventBuffer {
  #events: FlowEvent[] | EventCollector;

  constructor(events: FlowEvent[] = []) {
    this.#events = events;
  }

  /** Returns false if the event exceeded a limit. It is then counted, so the caller must omit its response. */
  add(event: FlowEvent): boolean {
    if (Array.isArray(this.#events)) {
      if (this.#events.length < MAX_UNCOLLECTED_EVENTS) return this.#events.push(event) > 0;
      this.#events = collectEvents(this.#events);
    }
    const { droppedCount } = this.#events;
    this.#events.add(event);
    return this.#events.droppedCount === droppedCount;
  }

  /** `partialEvent` is written but not retained, since later packets may complete it. */
  writeColumns(row: ObservedRow, partialEvent?: FlowEvent): void {
    const collector = Array.isArray(this.#events) ? collectEvents(this.#events) : this.#events;
    const columns = collector.toColumns();
    const { events, events_dropped } = partialEvent
      ? mergeEvents(columns, collectEvents([partialEvent]).toColumns())
      : columns;
    if (events === null) return;
    row.setText('events', events);
    row.setNumber('events_dropped', events_dropped ?? 0);
  }
}
