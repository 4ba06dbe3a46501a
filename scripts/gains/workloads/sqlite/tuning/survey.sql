-- Cross-tabulates a survey by scanning a table without indexes.
CREATE TABLE answers(age INT, country TEXT, income REAL, score INT, comment TEXT);
INSERT INTO answers SELECT 18 + value * 7 % 60, char(65 + value % 7, 65 + value % 3),
  value * 131 % 9000 * 10.5, nullif(value * value % 11, 0), iif(value % 4, NULL, 'fine')
  FROM generate_series(1, 200000);
SELECT country, sum(CASE WHEN score > 8 THEN 1 WHEN score < 4 THEN -1 ELSE 0 END),
  count(*) FILTER (WHERE age < 30), count(comment) FROM answers GROUP BY country;
SELECT round(avg(income)), sum(abs(score - 5)) FROM answers;
SELECT income FROM answers WHERE score IS NOT NULL ORDER BY income LIMIT 1 OFFSET 20000;
SELECT count(*) FROM answers WHERE income > (SELECT avg(income) FROM answers) AND country <> 'AA';
