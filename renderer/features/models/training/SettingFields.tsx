import { TextField } from '@mui/material';
import type { ReactNode } from 'react';
import type { Settings } from '../../../../main/ml/learner.ts';
import { toTitle } from '../../../../main/shared/format/format.ts';
import { OptionalSelectField } from '../../../components/forms/OptionalSelectField.tsx';
import { CheckboxField } from './CheckboxField.tsx';
import type { DraftProps } from './training-draft.ts';

const BALANCE_TITLES = { down: 'Down-sample', smote: 'SMOTE' };
const SETTING_TITLES: Partial<Record<string, string>> = { select: 'Chi-square features', k: 'Neighbours (k)' };

function getSettingLabel(name: string): string {
  return SETTING_TITLES[name] ?? toTitle(name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`));
}

/** Describes an empty field. A default of 0 means that the learner selects the value. */
function getPlaceholder(name: string, defaultValue: Settings[string]): string {
  if (name === 'select') return 'All';
  return defaultValue === 0 && name !== 'draws' ? 'Automatic' : String(defaultValue);
}

export function SettingFields({
  draft: { settings },
  updateDraft,
  defaults,
}: DraftProps & { defaults: Settings }): ReactNode {
  return Object.entries(defaults).map(([name, defaultValue]) => {
    const setValue = (value: string | boolean = ''): void => updateDraft({ settings: { ...settings, [name]: value } });
    const label = getSettingLabel(name);
    const inputValue = name in settings ? settings[name] : '';
    if (typeof defaultValue === 'boolean') {
      return (
        <CheckboxField
          key={name}
          label={label}
          checked={inputValue === '' ? defaultValue : inputValue === true}
          onChange={setValue}
        />
      );
    }
    if (name === 'balance') {
      return (
        <OptionalSelectField<string>
          key={name}
          label={label}
          emptyLabel="None"
          options={BALANCE_TITLES}
          value={String(inputValue)}
          onChange={setValue}
        />
      );
    }
    return (
      <TextField
        key={name}
        label={label}
        type={typeof defaultValue === 'number' ? 'number' : 'text'}
        placeholder={getPlaceholder(name, defaultValue)}
        value={inputValue}
        onChange={({ target }) => setValue(target.value)}
        slotProps={{ htmlInput: { step: 'any', min: 0 } }}
      />
    );
  });
}
