import { loadSharp } from '../../platform/sharp.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { type Attachment, verifyAttachmentFile } from '../cases/index.ts';
import type { Picture } from './model.ts';

const MAX_SIDE_PIXELS = 1600;

/** Returns an upright, downscaled PNG or JPEG without metadata, or null if the file cannot be decoded. */
export async function loadReportPicture(workspace: Workspace, attachment: Attachment): Promise<Picture | null> {
  const file = await verifyAttachmentFile(workspace, attachment);
  const format = attachment.imageType === 'image/jpeg' ? 'jpeg' : 'png';
  const resized = await loadSharp()(file)
    .autoOrient()
    .resize(MAX_SIDE_PIXELS, MAX_SIDE_PIXELS, { fit: 'inside', withoutEnlargement: true })
    .toFormat(format)
    .toBuffer({ resolveWithObject: true })
    .catch(() => null);
  if (!resized) return null;
  const { width, height } = resized.info;
  return { source: `data:image/${format};base64,${resized.data.toString('base64')}`, width, height };
}

/** In CSS pixels, to fit the text of an A4 page. */
export function computePrintedSize({ width, height }: Pick<Picture, 'width' | 'height'>): {
  width: number;
  height: number;
} {
  const scale = Math.min(1, 600 / width, 420 / height);
  return { width: Math.ceil(width * scale), height: Math.ceil(height * scale) };
}
