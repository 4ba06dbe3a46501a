# An application's many short statements, each parsed and planned anew.
BEGIN {
	print "CREATE TABLE users(id INTEGER PRIMARY KEY, name TEXT NOT NULL, visits INT DEFAULT 0);"
	print "CREATE TABLE posts(id INTEGER PRIMARY KEY, author INT REFERENCES users, body TEXT);"
	print "CREATE INDEX by_author ON posts(author);"
	for (i = 1; i <= 12000; i++) {
		print "BEGIN;"
		printf "INSERT INTO users(name) VALUES ('%s');\n", word()
		printf "INSERT INTO posts(author, body) VALUES (%d, '%s');\n", 1 + below(i), words(8)
		printf "UPDATE users SET visits = visits + 1 WHERE id = %d;\n", 1 + below(i)
		printf "SELECT u.name, p.id FROM users u JOIN posts p ON p.author = u.id"
		printf " WHERE u.id = %d AND visits > 1 ORDER BY p.id DESC LIMIT 2;\n", 1 + below(i)
		if (i % 5 == 0)
			printf "DELETE FROM posts WHERE id = %d;\n", below(i)
		print "COMMIT;"
	}
}
