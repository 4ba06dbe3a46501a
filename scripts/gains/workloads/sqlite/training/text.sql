-- Searches and rewrites text, dates and JSON.
CREATE TABLE notes(id INTEGER PRIMARY KEY, title TEXT COLLATE NOCASE, day TEXT, extra TEXT);
INSERT INTO notes SELECT value,
  printf('%s note %d about topic %x', iif(value % 3, 'Short', 'a LONGER'), value * 37 % 9973, value),
  date('2020-01-01', '+' || (value % 1500) || ' days'),
  json_object('stars', value % 5, 'tags', json_array('t' || (value % 9), 'all'))
  FROM generate_series(1, 85000);
SELECT count(*) FROM notes WHERE title LIKE '%longer%7%' OR title GLOB '*topic [a-c]*';
SELECT sum(length(replace(upper(title), 'NOTE', 'memo'))), sum(instr(title, 'about')) FROM notes;
SELECT strftime('%Y', day), count(*), sum(extra ->> 'stars') FROM notes GROUP BY 1;
SELECT title FROM notes ORDER BY title, id LIMIT 5 OFFSET 9000;
SELECT count(DISTINCT substr(trim(title), 1, 16)) FROM notes;
SELECT length(group_concat(day)) FROM notes;
