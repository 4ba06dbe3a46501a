-- For `sqlite3 :memory: <mix.sql`: inserts, joins, sorts, text and window functions. The output
-- is always the same.
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, cents INTEGER, day INTEGER, note TEXT);
CREATE INDEX orders_by_customer ON orders(customer, day);

WITH RECURSIVE series(i, x) AS (
	SELECT 1, 7 UNION ALL SELECT i + 1, x * 48271 % 2147483647 FROM series WHERE i < 20000)
INSERT INTO customers SELECT i, printf('customer %x', x), x % 40 FROM series;

WITH RECURSIVE series(i, x) AS (
	SELECT 1, 11 UNION ALL SELECT i + 1, x * 48271 % 2147483647 FROM series WHERE i < 300000)
INSERT INTO orders
SELECT i, 1 + x % 20000, x / 7 % 50000, x / 13 % 365, printf('item %d of %x', x % 977, x)
FROM series;

SELECT region, count(*), sum(cents) FROM customers JOIN orders ON customer = customers.id
GROUP BY region ORDER BY 3 DESC LIMIT 3;

SELECT count(*), max(upper(note)) FROM orders WHERE note LIKE '%7 of %a%';

SELECT sum(running % 1000) FROM (
	SELECT sum(cents) OVER (PARTITION BY customer ORDER BY day, id) AS running FROM orders);

UPDATE orders SET cents = cents * 11 / 10, note = replace(note, 'item', 'part') WHERE day % 3 = 0;
DELETE FROM orders WHERE customer IN (SELECT id FROM customers WHERE region < 8);
CREATE INDEX orders_by_note ON orders(note);

SELECT count(DISTINCT substr(note, 1, 8)), sum(cents) FROM orders;

SELECT name, (SELECT max(cents) FROM orders WHERE customer = customers.id) AS largest
FROM customers ORDER BY largest DESC, id LIMIT 3;
