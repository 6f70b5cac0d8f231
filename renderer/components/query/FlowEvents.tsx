import { Box, Button, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import {
  collectEventValues,
  EVENT_FIELDS,
  type EventFieldName,
  type FlowEvent,
} from '../../../main/shared/flows/events.ts';
import { formatCount } from '../../../main/shared/format/format.ts';
import { FieldValue } from './FieldValue.tsx';

const INITIAL_EVENT_COUNT = 10;
const TYPE_TITLES: Record<FlowEvent['type'], string> = {
  alert: 'Alert',
  notice: 'Notice',
  ssh: 'SSH',
  http: 'HTTP',
  dns: 'DNS',
  icmp: 'ICMP',
};
const TYPE_ORDER = Object.keys(TYPE_TITLES);
/** Shown before the values that are ambiguous without one. */
const VALUE_PREFIXES: Partial<Record<EventFieldName, string>> = {
  dns_answer: '→',
  http_status: '→',
  ssh_client: 'client',
  ssh_server: 'server',
  ssh_auth: 'login',
  icmp_payload_bytes: 'payload',
  alert_id: 'id',
  alert_priority: 'priority',
};

function EventRow({ event }: { event: FlowEvent }): ReactNode {
  const entries = Object.entries(collectEventValues([event])) as [EventFieldName, (string | number)[]][];
  return (
    <Box component="li" sx={{ display: 'flex', gap: 1, py: 0.25, borderTop: 1, borderColor: 'divider' }}>
      <Box sx={{ color: 'text.secondary', width: 40, flexShrink: 0 }}>{TYPE_TITLES[event.type]}</Box>
      <Box sx={{ display: 'flex', flexWrap: 'wrap', columnGap: 1, minWidth: 0, overflowWrap: 'anywhere' }}>
        {entries.flatMap(([field, values]) =>
          values.map((value) => (
            <span key={`${field} ${value}`} title={EVENT_FIELDS[field].title}>
              <Box component="span" sx={{ color: 'text.secondary', verticalAlign: 'middle' }}>
                {VALUE_PREFIXES[field]}
              </Box>{' '}
              <FieldValue field={field} value={value} />
            </span>
          )),
        )}
      </Box>
    </Box>
  );
}

/** Lists a flow's events, alerts first. Each value opens the menu that searches for it. */
export function FlowEvents({ events, droppedCount }: { events: FlowEvent[]; droppedCount: number }): ReactNode {
  const [isExpanded, setIsExpanded] = useState(false);
  if (events.length === 0) return null;
  const sorted = events.toSorted((a, b) => TYPE_ORDER.indexOf(a.type) - TYPE_ORDER.indexOf(b.type));
  const visibleEvents = isExpanded ? sorted : sorted.slice(0, INITIAL_EVENT_COUNT);
  return (
    <section aria-label="Events">
      <Typography variant="h3">
        Events: {formatCount(events.length)}
        {droppedCount > 0 && `, and ${formatCount(droppedCount)} more that were not stored`}
      </Typography>
      <Box component="ul" sx={{ listStyle: 'none', p: 0, my: 0.5, fontSize: 12.5 }}>
        {visibleEvents.map((event, index) => (
          <EventRow key={index} event={event} />
        ))}
      </Box>
      {visibleEvents.length < events.length && (
        <Button variant="text" onClick={() => setIsExpanded(true)}>
          Show all events
        </Button>
      )}
    </section>
  );
}
