-- A backup tool's catalogue: compares two scans of a tree, applies the changes and sums directories.
CREATE TABLE known(path TEXT PRIMARY KEY, size INT, digest BLOB) WITHOUT ROWID;
CREATE TABLE seen(path TEXT PRIMARY KEY, size INT, digest BLOB) WITHOUT ROWID;
INSERT INTO known SELECT printf('/data/d%02d/f%d.dat', value * 11 % 60, value), value * 977 % 65536,
  CAST(value * 2654435761 % 20011 AS BLOB) FROM generate_series(1, 80000);
INSERT INTO seen SELECT iif(size % 19, path, path || '.old'), size + (size % 7 = 0), digest
  FROM known WHERE size % 23;
SELECT count(*), count(k.path), sum(s.size <> k.size) FROM seen s LEFT JOIN known k USING (path);
DELETE FROM known WHERE path NOT IN (SELECT path FROM seen);
REPLACE INTO known SELECT * FROM seen s
  WHERE NOT EXISTS (SELECT 1 FROM known WHERE path = s.path AND size = s.size);
SELECT substr(path, 1, 9), count(*), sum(size) FROM known GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 5;
SELECT count(*) FROM (SELECT 1 FROM known GROUP BY digest HAVING count(*) > 1);
SELECT sum(size) FROM known WHERE path >= '/data/d2' AND path < '/data/d4';
