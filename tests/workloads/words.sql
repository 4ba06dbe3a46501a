-- Inserting, indexing, grouping and joining, for a few seconds.
CREATE TABLE words(word TEXT, weight REAL);
CREATE INDEX by_word ON words(word);
WITH RECURSIVE seeds(i, seed) AS (
	SELECT 1, 1 UNION ALL SELECT i + 1, seed * 48271 % 2147483647 FROM seeds WHERE i < 400000
) INSERT INTO words SELECT printf('w%x', seed % 65536), seed / 3.7 FROM seeds;
SELECT upper(word), sum(weight) FROM words GROUP BY word ORDER BY 2 DESC LIMIT 3;
SELECT count(*) FROM words a JOIN words b USING (word) WHERE a.weight < b.weight;
