-- A library's loans: views, joins of four tables, overdue books and idle members.
CREATE TABLE authors(id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE books(id INTEGER PRIMARY KEY, author INT, title TEXT, year INT);
CREATE TABLE members(id INTEGER PRIMARY KEY, branch TEXT);
CREATE TABLE loans(book INT, member INT, taken INT, returned INT);
CREATE INDEX by_member ON loans(member, taken);
INSERT INTO authors SELECT value, 'Author ' || hex(value) FROM generate_series(0, 799);
INSERT INTO books SELECT value, value * 17 % 800, 'Volume ' || value, 1950 + value % 70
  FROM generate_series(0, 9999);
INSERT INTO members SELECT value, 'branch ' || (value % 9) FROM generate_series(0, 4999);
INSERT INTO loans SELECT value * 271 % 10000, value * value % 4999, value / 50,
  iif(value % 12, value / 50 + value % 40, NULL) FROM generate_series(1, 95000);
CREATE VIEW history AS SELECT name, title, year, branch, taken, returned FROM loans
  JOIN books b ON b.id = book JOIN authors a ON a.id = author JOIN members m ON m.id = member;
SELECT name, count(*) FROM history WHERE year > 1970 GROUP BY name ORDER BY 2 DESC, 1 LIMIT 8;
SELECT branch, count(*), min(title) FROM history WHERE ifnull(returned, 1900) - taken > 28 GROUP BY 1;
SELECT count(*) FROM members m WHERE NOT EXISTS (SELECT 1 FROM loans WHERE member = m.id AND taken > 1850);
SELECT year / 10, sum(returned - taken) FROM history GROUP BY 1;
