import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useMemo, useState } from 'react';
import { useSearchParams } from 'react-router';
import type { GalleryFilter } from '../../../../main/features/images/gallery.ts';
import { GALLERY_FILTERS } from '../../../../main/shared/api/images.ts';
import { api } from '../../../bridge/api.ts';

export interface GalleryState {
  ids: number[];
  isLoaded: boolean;
  cursorIndex: number;
  currentId: number | undefined;
  selectedIds: ReadonlySet<number>;
  /** The ids that an action applies to: the selection if it includes the current image, or else the current image. */
  targetIds: number[];
  moveCursor: (position: number) => void;
  setSelected: (ids: number[], isSelected: boolean) => void;
}

/** The filter in the URL, as in `/images?filter=unknown`, `?filter=3` or `?like=12`. */
export function useGalleryFilter(): [GalleryFilter, (filter: GalleryFilter) => void] {
  const [params, setParams] = useSearchParams();
  const filterParameter = params.get('filter');
  const like = Number(params.get('like'));
  const filter = like
    ? { like }
    : (GALLERY_FILTERS.find((name) => name === filterParameter) ?? (Number(filterParameter) || 'all'));
  return [
    filter,
    (next) => setParams(typeof next === 'object' ? { like: String(next.like) } : { filter: String(next) }),
  ];
}

/**
 * The cursor follows the current image when the list is reordered, and moves to the next image if the current one
 * leaves the list.
 */
export function useGallery(filter: GalleryFilter, isReversed: boolean): GalleryState {
  const { data } = useQuery(api.images.listIds.queryOptions({ filter }, { placeholderData: keepPreviousData }));
  const ids = useMemo(() => (isReversed ? [...(data ?? [])].reverse() : (data ?? [])), [data, isReversed]);
  const [cursor, setCursor] = useState<{ id?: number; position: number }>({ position: 0 });
  const [checkedIds, setCheckedIds] = useState<ReadonlySet<number>>(new Set());
  const selectedIds = useMemo(
    () => new Set(checkedIds.size > 0 ? ids.filter((id) => checkedIds.has(id)) : []),
    [ids, checkedIds],
  );
  const clampIndex = (position: number): number => Math.max(0, Math.min(ids.length - 1, position));
  const foundIndex = ids.indexOf(cursor.id ?? -1);
  const position = foundIndex >= 0 ? foundIndex : clampIndex(cursor.position);
  const currentId = ids.at(position);
  return {
    ids,
    isLoaded: data !== undefined,
    cursorIndex: position,
    currentId,
    selectedIds,
    targetIds: currentId === undefined || selectedIds.has(currentId) ? [...selectedIds] : [currentId],
    moveCursor: (index) => setCursor({ id: ids[clampIndex(index)], position: clampIndex(index) }),
    setSelected(changedIds, isSelected) {
      const nextIds = new Set(selectedIds);
      for (const id of changedIds) nextIds[isSelected ? 'add' : 'delete'](id);
      setCheckedIds(nextIds);
    },
  };
}
