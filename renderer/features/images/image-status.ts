import type { ImageTile } from '../../../main/features/images/gallery.ts';

/** Returns the image's category, or a short label for its status. */
export function formatImageStatus({ standing, category }: Pick<ImageTile, 'standing' | 'category'>): string {
  const statusLabels = {
    unknown: 'Unknown',
    'set-aside': 'No category',
    unsorted: 'Not classified',
    quarantined: 'Quarantined',
  };
  return standing === 'example' || standing === 'sorted' ? (category ?? '') : statusLabels[standing];
}

export function isPredicted({ standing }: ImageTile): boolean {
  return standing === 'sorted' || standing === 'unknown';
}

export function formatImageScore({ score }: ImageTile): string {
  return `${Math.floor(100 * (score ?? 0))}%`;
}
