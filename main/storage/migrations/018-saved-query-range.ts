export const savedQueryRange: string = `
ALTER TABLE saved_queries ADD COLUMN range_from INTEGER;
ALTER TABLE saved_queries ADD COLUMN range_to INTEGER;
`;
