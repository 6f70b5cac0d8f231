const INVALIDATE_HITS = `DELETE FROM stale_suppressions WHERE suppression_id IN (SELECT id FROM known_suppressions);
  INSERT INTO stale_suppressions (suppression_id) SELECT id FROM known_suppressions;`;

export const suppressionTimeZone: string = `
-- Times in a suppression's query are read in the display zone. Triggers also catch a change that an undo makes.
CREATE VIEW known_suppressions AS SELECT id FROM suppressions UNION SELECT id FROM removed_suppressions;
CREATE TRIGGER time_zone_inserted AFTER INSERT ON settings WHEN new.name = 'timeZone' BEGIN ${INVALIDATE_HITS} END;
CREATE TRIGGER time_zone_updated AFTER UPDATE ON settings WHEN new.name = 'timeZone' BEGIN ${INVALIDATE_HITS} END;
CREATE TRIGGER time_zone_deleted AFTER DELETE ON settings WHEN old.name = 'timeZone' BEGIN ${INVALIDATE_HITS} END;
`;
