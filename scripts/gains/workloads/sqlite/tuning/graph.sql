-- Asks who follows whom: self-joins, reachability and set operations.
CREATE TABLE follows(source INT, target INT, UNIQUE (source, target));
INSERT OR IGNORE INTO follows SELECT value % 6000, value * value % 104729 % 6000
  FROM generate_series(1, 66000);
CREATE INDEX by_target ON follows(target, source);
SELECT count(*) FROM follows a JOIN follows b ON b.source = a.target
  JOIN follows c ON c.source = b.target AND c.target = a.source WHERE a.source < 3000;
WITH RECURSIVE reached(id) AS (
  VALUES (1) UNION SELECT target FROM follows JOIN reached ON source = id)
SELECT count(*) FROM reached;
SELECT count(*) FROM (SELECT source, target FROM follows EXCEPT SELECT target, source FROM follows);
SELECT target, count(*) FROM follows GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5;
