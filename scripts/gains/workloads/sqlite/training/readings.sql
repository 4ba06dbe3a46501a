-- Analyses a time series with window functions and a recursive query.
CREATE TABLE readings(sensor INT, at INT, level REAL, PRIMARY KEY (sensor, at)) WITHOUT ROWID;
WITH RECURSIVE walk(n, state) AS (
  VALUES (0, 1) UNION ALL SELECT n + 1, state * 48271 % 2147483647 FROM walk WHERE n < 80000)
INSERT INTO readings SELECT n % 40, n / 40, state % 1000 / 8.0 FROM walk;
SELECT count(*) FROM (
  SELECT level, avg(level) OVER (PARTITION BY sensor ORDER BY at ROWS 9 PRECEDING) AS mean
  FROM readings) WHERE level > mean * 1.5;
SELECT sum(place * sensor) FROM (
  SELECT sensor, rank() OVER (PARTITION BY at ORDER BY level DESC) AS place FROM readings);
SELECT at / 200, min(level), max(level), total(level) FROM readings GROUP BY 1;
SELECT count(*) FROM readings a LEFT JOIN readings b ON b.sensor = a.sensor AND b.at = a.at + 1
  WHERE coalesce(b.level, 0) > a.level;
