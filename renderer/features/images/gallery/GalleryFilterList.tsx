import { Box, ListItemButton, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import type { GalleryFilter } from '../../../../main/features/images/gallery.ts';
import { GALLERY_FILTERS } from '../../../../main/shared/api/images.ts';
import { formatCount, pluralize, toTitle } from '../../../../main/shared/format/format.ts';
import type { Outputs } from '../../../bridge/api.ts';
import { useGalleryFilter } from './use-gallery.ts';

export type GallerySummary = Outputs['images']['summary'];

export function GalleryFilterList({ summary: { counts, categories } }: { summary: GallerySummary }): ReactNode {
  const [activeFilter, setFilter] = useGalleryFilter();
  const renderFilterItem = (
    filter: Exclude<GalleryFilter, object>,
    title: string,
    count: number,
    hint?: string,
  ): ReactNode => (
    <ListItemButton
      key={filter}
      selected={filter === activeFilter}
      aria-current={filter === activeFilter}
      title={hint}
      onClick={({ currentTarget }) => [setFilter(filter), currentTarget.blur()]}
      sx={{ gap: 1, px: 1, py: 0.5, borderRadius: '6px' }}
    >
      <Typography noWrap sx={{ flex: 1 }}>
        {title}
      </Typography>{' '}
      <Typography variant="body2" color="textSecondary">
        {formatCount(count)}
      </Typography>
    </ListItemButton>
  );
  return (
    <Box
      component="nav"
      aria-label="Filters"
      sx={{ width: 188, flexShrink: 0, p: 1, overflow: 'auto', borderRight: 1, borderColor: 'divider' }}
    >
      {GALLERY_FILTERS.map((filter) => renderFilterItem(filter, toTitle(filter), counts[filter]))}
      <Typography variant="h3" component="h2" color="textSecondary" sx={{ px: 1, pt: 2, pb: 0.5 }}>
        Categories
      </Typography>
      {categories.map(({ id, name, images, examples }) =>
        renderFilterItem(id, name, images, `${name}: ${pluralize(examples, 'example')}`),
      )}
      {categories.length === 0 && (
        <Typography variant="body2" color="textSecondary" sx={{ px: 1 }}>
          None yet. Label one image to start a category.
        </Typography>
      )}
    </Box>
  );
}
