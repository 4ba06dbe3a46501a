-- Cleans imported rows, moves them to a normalized schema and checks the database.
CREATE TABLE imported(person TEXT, city TEXT, age TEXT);
INSERT INTO imported SELECT ' Person ' || (value * 613 % 30011), 'CITY-' || (value % 321),
  iif(value % 17, value % 90, '') FROM generate_series(1, 80000);
UPDATE imported SET person = trim(person), city = lower(city), age = nullif(age, '');
DELETE FROM imported WHERE rowid NOT IN (SELECT min(rowid) FROM imported GROUP BY person);
PRAGMA foreign_keys = ON;
CREATE TABLE cities(id INTEGER PRIMARY KEY, name TEXT UNIQUE);
CREATE TABLE people(name TEXT PRIMARY KEY, city INT REFERENCES cities, age INT);
INSERT INTO cities(name) SELECT DISTINCT city FROM imported;
INSERT INTO people SELECT person, id, CAST(age AS INT) FROM imported JOIN cities ON name = city;
DROP TABLE imported;
VACUUM;
PRAGMA integrity_check;
SELECT count(*), count(age), sum(city * age) FROM people;
