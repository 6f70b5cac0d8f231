import { createFieldMap, FLOW_RECORD_VISIBILITY_NOTE, type Layout } from '../layout.ts';

/** Common headers of the columns that need no unit. */
export const ENDPOINT_ALIASES: Record<string, string> = {
  'src ip|source ip|source address|src addr|source|src|saddr|ipv4 src addr|ip src|sourceIPv4Address|client ip':
    'src_ip',
  'dst ip|dest ip|destination ip|destination address|dst addr|destination|dst|daddr|ipv4 dst addr|ip dst|destinationIPv4Address|server ip':
    'dst_ip',
  'src port|source port|sport|l4 src port|sourceTransportPort|client port': 'src_port',
  'dst port|dest port|destination port|dport|dsport|l4 dst port|destinationTransportPort|server port': 'dst_port',
  'proto|protocol|ip protocol|protocolIdentifier': 'proto',
  'timestamp|start|start time|time|ts|stime|first seen|date time': 'start',
};

/** The layout of a table of unknown origin. */
export const GENERIC_LAYOUT: Layout = {
  format: 'Table',
  visibilityNote: FLOW_RECORD_VISIBILITY_NOTE,
  fields: createFieldMap(ENDPOINT_ALIASES),
};
