import { Autocomplete, Checkbox, FormControlLabel, TextField, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { pluralize } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { FormDialog } from '../../components/forms/FormDialog.tsx';

interface LabelDialogProps {
  imageCount: number;
  onLabel: (category: string) => Promise<boolean>;
  onClose: () => void;
}

export function LabelDialog({ imageCount, onLabel, onClose }: LabelDialogProps): ReactNode {
  const categoryNames = useQuery(api.images.summary.queryOptions()).data?.categories.map(({ name }) => name) ?? [];
  const [name, setName] = useState('');
  const [isNewCategory, setIsNewCategory] = useState(false);
  const typedName = name.trim().toLowerCase();
  const isExisting = categoryNames.some((existing) => existing.toLowerCase() === typedName);
  const completion =
    typedName && !isExisting
      ? categoryNames.find((existing) => existing.toLowerCase().startsWith(typedName))
      : undefined;
  const category = completion && !isNewCategory ? completion : name;
  return (
    <FormDialog
      title={`Label ${pluralize(imageCount, 'image')}`}
      submitLabel={category === name ? 'Label' : `Label as ${category}`}
      disabled={!name.trim()}
      onSubmit={() => onLabel(category)}
      onClose={onClose}
    >
      <Typography color="textSecondary">
        A labelled image is an example of its category. A new name starts a new category, which is used at once.
      </Typography>
      <Autocomplete
        freeSolo
        options={categoryNames}
        inputValue={name}
        onInputChange={(_, typedName) => setName(typedName)}
        renderInput={(params) => <TextField {...params} autoFocus label="Category" />}
      />
      {completion && (
        <FormControlLabel
          label={`Start a new category, “${name.trim()}”`}
          control={<Checkbox checked={isNewCategory} onChange={(_, checked) => setIsNewCategory(checked)} />}
        />
      )}
    </FormDialog>
  );
}
