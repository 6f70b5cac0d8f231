import fs from 'node:fs';
import type { AsnResponse, CityResponse, Reader } from 'maxmind';

export interface GeoLocation {
  country: string | null;
  /** The organisation that announces the address, with its AS number. */
  owner: string | null;
}

/** MaxMind's own layout, or the flat ones of IPinfo and ip-location-db. */
type GeoRecord = Partial<
  CityResponse & AsnResponse & Record<'country_name' | 'country_code' | 'as_name' | 'asn', string>
>;
export type GeoDatabase = Reader<GeoRecord>;

const METADATA_MARKER = Buffer.from('\xab\xcd\xefMaxMind.com', 'latin1');
/** The MMDB metadata marker is within this many bytes of the end of the file. */
const MAX_METADATA_BYTES = 128 * 1024;

export async function isGeoDatabase(file: string, size: number): Promise<boolean> {
  const tail = await Array.fromAsync<Buffer>(
    fs.createReadStream(file, { start: Math.max(0, size - MAX_METADATA_BYTES) }),
  );
  return Buffer.concat(tail).includes(METADATA_MARKER);
}

export async function openGeoDatabase(file: string): Promise<GeoDatabase> {
  return (await import('maxmind')).open<GeoRecord>(file);
}

export function lookUpLocation(database: GeoDatabase, address: string): GeoLocation {
  // An IPv4 database would match the first 32 bits of an IPv6 address.
  const entry = (address.includes(':') && database.metadata.ipVersion === 4 ? null : database.get(address)) ?? {};
  const findFirstString = (...values: unknown[]): string | null =>
    values.find((value) => typeof value === 'string') ?? null;
  const asNumber = entry.autonomous_system_number ?? entry.traits?.autonomous_system_number;
  const asLabel = asNumber === undefined ? findFirstString(entry.asn) : `AS${asNumber}`;
  const organization = findFirstString(
    entry.autonomous_system_organization,
    entry.traits?.autonomous_system_organization,
    entry.as_name,
  );
  return {
    country: findFirstString(
      entry.country?.names?.en,
      entry.country?.iso_code,
      entry.country_name,
      entry.country,
      entry.country_code,
    ),
    owner: organization && asLabel ? `${organization} (${asLabel})` : (organization ?? asLabel),
  };
}
