-- Reports on a shop's orders: joins, grouping and sorting.
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, region TEXT);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INT, product INT, count INT, price REAL);
INSERT INTO customers SELECT value, 'customer ' || value, 'region ' || (value % 13)
  FROM generate_series(1, 3000);
INSERT INTO orders SELECT value, value * 7919 % 3000 + 1, value * value % 499, value % 5 + 1,
  value % 400 / 4.0 FROM generate_series(1, 90000);
CREATE INDEX by_customer ON orders(customer);
ANALYZE;
SELECT region, count(*), sum(count * price) FROM orders JOIN customers c ON c.id = customer
  GROUP BY region ORDER BY 3 DESC, 1;
SELECT product, count(DISTINCT customer), max(price) FROM orders GROUP BY product
  HAVING avg(count) > 2 ORDER BY 2 DESC, 1 LIMIT 10;
SELECT name FROM customers c WHERE (SELECT sum(price) FROM orders WHERE customer = c.id) > 1400
  ORDER BY name LIMIT 10;
SELECT count(*) FROM orders WHERE price BETWEEN 10 AND 60 AND product IN (1, 4, 9, 16, 25);
