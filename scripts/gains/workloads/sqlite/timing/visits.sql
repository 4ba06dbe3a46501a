-- Web analytics: splits page views into visits, and follows a funnel.
CREATE TABLE views(visitor TEXT, at INT, url TEXT);
INSERT INTO views SELECT 'v' || (value * value % 2003), 1700000000 + value * 9,
  CASE value % 7 WHEN 0 THEN '/cart' WHEN 1 THEN '/' ELSE '/item/' || (value * 13 % 700) END
  FROM generate_series(1, 90000);
CREATE TABLE gaps AS SELECT *, at - lag(at, 1, 0) OVER (PARTITION BY visitor ORDER BY at) AS gap FROM views;
SELECT count(*), sum(gap > 1800) FROM gaps;
SELECT strftime('%H', at, 'unixepoch'), count(DISTINCT visitor) FROM views GROUP BY 1;
SELECT url, count(*) FROM views WHERE url LIKE '/item/%' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
WITH landed AS (SELECT visitor, min(at) AS first FROM views WHERE url = '/' GROUP BY 1)
SELECT count(DISTINCT visitor) FROM landed JOIN views USING (visitor)
  WHERE url = '/cart' AND at BETWEEN first AND first + 50000;
