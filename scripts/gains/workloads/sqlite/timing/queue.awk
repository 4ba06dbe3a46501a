# A job queue: workers add, claim, finish and purge jobs, one statement at a time.
BEGIN {
	print "CREATE TABLE jobs(id INTEGER PRIMARY KEY, state TEXT, priority INT, tries INT, payload TEXT);"
	print "CREATE INDEX waiting ON jobs(state, priority DESC, id);"
	for (i = 1; i <= 4300; i++) {
		printf "INSERT INTO jobs VALUES (NULL, 'ready', %d, 0, '%s'),", below(10), words(12)
		printf " (NULL, 'ready', %d, 0, '%s');\n", below(10), words(3)
		printf "UPDATE jobs SET state = 'running', tries = tries + 1 WHERE id = (SELECT id FROM jobs"
		print " WHERE state = 'ready' ORDER BY priority DESC, id LIMIT 1) RETURNING id;"
		printf "UPDATE jobs SET state = '%s' WHERE state = 'running';\n", pick("done done done ready")
		if (i % 50 == 0) {
			print "SELECT state, count(*), max(tries) FROM jobs GROUP BY state;"
			print "DELETE FROM jobs WHERE state = 'done';"
		}
	}
}
