import type { FlowBatch } from '../../shared/flows/batch.ts';
import type { IngestCounters } from '../ingest-counters.ts';
import { LIMITS } from '../limits.ts';
import { ELEMENT, FlowRecordBuilder, type MessageContext } from './flow-records.ts';
import { type ExportMessage, getTemplateSetIds, IPFIX, parseExportMessage, V5 } from './messages.ts';
import { FieldReader, readTemplates, type Template, V5_TEMPLATE } from './templates.ts';

/** NetFlow dates from 1996, so an earlier export time counts from a default such as 1970 or 1993. */
const MIN_EXPORT_TIME_US = Date.UTC(1996, 0, 1) * 1000;
/** Later dates at which devices without a set clock boot. */
const DEFAULT_BOOT_TIMES_US = [Date.UTC(2000, 0, 1) * 1000, Date.UTC(2002, 2, 1) * 1000];
/** Allows for a default that is in local time. */
const BOOT_TIME_TOLERANCE_US = 86_400e6;

/**
 * Microseconds to add to the times of an exporter whose clock is unset, or else 0. `arrivalTime` is when the message was
 * captured or received. A clock that merely differs from it is trusted, because exports are often replayed.
 */
function computeClockOffset({ exportTime, uptime }: ExportMessage, arrivalTime: number): number {
  const bootTime = exportTime - uptime * 1000;
  const isUnset =
    exportTime < MIN_EXPORT_TIME_US ||
    DEFAULT_BOOT_TIMES_US.some((time) => Math.abs(bootTime - time) < BOOT_TIME_TOLERANCE_US);
  return isUnset && arrivalTime >= MIN_EXPORT_TIME_US ? arrivalTime - exportTime : 0;
}

/** Limit on data sets buffered until their templates arrive. Each counts as its size plus SET_OVERHEAD_BYTES. */
const MAX_PENDING_BYTES = 1 << 26;
const SET_OVERHEAD_BYTES = 256;
const MAX_SESSIONS = 1 << 16;

/** The source address and port of an export datagram. */
export interface Exporter {
  address: string;
  port: number;
}

interface DataSet {
  body: Buffer;
  message: MessageContext;
  packetNumber: number;
}

/** The state of one exporter's observation domain. */
interface ExporterSession {
  templates: Map<number, Template>;
  pendingSets: Map<number, DataSet[]>;
  bootMilliseconds: number;
}

/** Decodes NetFlow v5, v9 and IPFIX datagrams, from a capture or a socket, into unidirectional records for pairing. */
export class ExportDecoder {
  /** The versions seen. */
  readonly versions = new Set<number>();
  readonly #counters: IngestCounters;
  readonly #sessions = new Map<string, ExporterSession>();
  readonly #fields = new FieldReader();
  readonly #records = new FlowRecordBuilder();
  #pendingBytes = 0;
  #templateFieldCount = 0;

  /** `counters` counts flow records. An unreadable datagram or set counts as one skipped record. */
  constructor(counters: IngestCounters) {
    this.#counters = counters;
  }

  /** The number of records that `takeRecords` would return. */
  get recordCount(): number {
    return this.#records.recordCount;
  }

  /**
   * `packetNumber` identifies the datagram in skip reports. The caller may reuse `datagram`. `arrivalTime` is in
   * microseconds since the Unix epoch, and defaults to now, as for a socket.
   */
  decode(datagram: Buffer, exporter: Exporter, packetNumber: number, arrivalTime: number = Date.now() * 1000): void {
    const message = parseExportMessage(datagram);
    if (!message)
      return this.#counters.skip('datagram that is not NetFlow v5, v9 or IPFIX, or is cut short', packetNumber);
    const session = this.#getOrCreateSession(exporter, message);
    if (!session)
      return this.#counters.skip(`datagram from beyond the limit of ${MAX_SESSIONS} exporters`, packetNumber);
    const { version, exportTime, uptime, samplingInterval, sets } = message;
    const clockOffset = computeClockOffset(message, arrivalTime);
    if (clockOffset !== 0)
      this.#counters.warn("An exporter's clock is not set, so its flows are timed by the arrival of its datagrams.");
    const context = { sensor: exporter.address, version, exportTime, uptime, clockOffset };
    this.versions.add(version);
    this.#warnIfSampled(samplingInterval);
    for (const { id, body } of sets) {
      const template = version === V5 ? V5_TEMPLATE : session.templates.get(id);
      if (template) this.#readRecords(session, template, { body, message: context, packetNumber });
      else if (getTemplateSetIds(version).includes(id)) this.#readTemplates(session, version, id, body);
      else this.#bufferSet(session, id, { body: Buffer.from(body), message: context, packetNumber });
    }
  }

  takeRecords(): FlowBatch {
    return this.#records.takeBatch();
  }

  /** Discards the data sets whose templates have not arrived, and counts them as skipped. */
  discardPendingSets(): void {
    for (const { pendingSets } of this.#sessions.values()) {
      for (const { packetNumber } of [...pendingSets.values()].flat())
        this.#counters.skip('set of records whose template is missing', packetNumber);
      pendingSets.clear();
    }
    this.#pendingBytes = 0;
  }

  #getOrCreateSession({ address, port }: Exporter, { version, domain }: ExportMessage): ExporterSession | undefined {
    // v9 templates are scoped to the exporter's address, and IPFIX templates to the transport session.
    const key = `${address} ${version === IPFIX ? port : ''} ${version} ${domain}`;
    if (!this.#sessions.has(key) && this.#sessions.size < MAX_SESSIONS) {
      this.#sessions.set(key, { templates: new Map(), pendingSets: new Map(), bootMilliseconds: NaN });
    }
    return this.#sessions.get(key);
  }

  #readTemplates(session: ExporterSession, version: number, setId: number, body: Buffer): void {
    for (const [id, template] of readTemplates(body, version === IPFIX, setId === getTemplateSetIds(version)[1])) {
      this.#templateFieldCount -= session.templates.get(id)?.fields.length ?? 0;
      session.templates.delete(id);
      if (template.minRecordBytes === 0) continue;
      if (this.#templateFieldCount + template.fields.length > LIMITS.templateFields) {
        this.#counters.warn(`Templates beyond the limit of ${LIMITS.templateFields} fields in all were ignored.`);
        continue;
      }
      this.#templateFieldCount += template.fields.length;
      session.templates.set(id, template);
      for (const set of session.pendingSets.get(id) ?? []) {
        this.#pendingBytes -= set.body.length + SET_OVERHEAD_BYTES;
        this.#readRecords(session, template, set);
      }
      session.pendingSets.delete(id);
    }
  }

  #bufferSet(session: ExporterSession, id: number, set: DataSet): void {
    if (this.#pendingBytes > MAX_PENDING_BYTES) this.discardPendingSets();
    this.#pendingBytes += set.body.length + SET_OVERHEAD_BYTES;
    const sets = session.pendingSets.get(id);
    if (sets) sets.push(set);
    else session.pendingSets.set(id, [set]);
  }

  #readRecords(session: ExporterSession, template: Template, { body, message, packetNumber }: DataSet): void {
    const fields = this.#fields;
    const uptime = message.version === IPFIX ? message.exportTime / 1000 - session.bootMilliseconds : message.uptime;
    const context = { ...message, uptime };
    // Up to three bytes at the end of a set may be padding.
    for (let offset = 0; offset + Math.max(4, template.minRecordBytes) <= body.length;) {
      offset = fields.readRecord(body, offset, template);
      if (offset > body.length) return this.#counters.skip('record that runs past the end of its set', packetNumber);
      session.bootMilliseconds = fields.readNumber(ELEMENT.bootMilliseconds) ?? session.bootMilliseconds;
      const packetSpace = fields.readNumber(ELEMENT.samplingPacketSpace);
      this.#warnIfSampled(
        fields.readNumber(ELEMENT.samplingInterval) ??
          fields.readNumber(ELEMENT.samplerInterval) ??
          (packetSpace ?? 0) + 1,
      );
      if (template.isOptions) this.#counters.skip("the exporter's settings, not a flow", packetNumber);
      else if (this.#records.addRecord(fields, context)) this.#counters.usedCount++;
      else this.#counters.skip('record without both addresses', packetNumber);
    }
  }

  #warnIfSampled(interval: number): void {
    if (interval <= 1) return;
    this.#counters.warn(
      'The exporter samples packets. Counts are as exported, not scaled up, and short flows are mostly missed.',
    );
  }
}
