import type { ReactNode } from 'react';
import { client } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { useCommands } from '../../components/commands.tsx';
import { MenuButton } from '../../components/forms/MenuButton.tsx';
import type { Search } from '../../components/query/value-actions.ts';
import { createErrorToast, useToast } from '../../components/toasts.tsx';
import { useSavePackets } from '../../components/use-save-packets.ts';

const EXPORT_FORMATS = [
  { format: 'csv', title: 'CSV', name: 'flows.csv' },
  { format: 'json', title: 'JSON Lines', name: 'flows.jsonl' },
  { format: 'parquet', title: 'Parquet, with every column', name: 'flows.parquet' },
] as const;

/** Exports all matching flows, not only the current page. */
export function ExportMenu({
  search,
  fields,
  disabled,
}: {
  search: Search;
  fields: string[];
  disabled: boolean;
}): ReactNode {
  const toast = useToast();
  const savePackets = useSavePackets();
  const choices = [
    ...EXPORT_FORMATS.map(({ format, title, name }) => {
      const exportFlows = (path: string): Promise<number> =>
        client.flows.export.mutate({ ...search, format, fields, path });
      return {
        label: title,
        run: () => files.save(name, exportFlows).catch((error) => toast(createErrorToast(error))),
      };
    }),
    { label: 'Packets, for Wireshark', run: () => savePackets('flows', search) },
  ];
  useCommands(
    'Hunt',
    choices.map(({ label, run }) => ({ title: `Export: ${label}`, run, disabled })),
  );
  return (
    <MenuButton options={choices} disabled={disabled}>
      Export
    </MenuButton>
  );
}
