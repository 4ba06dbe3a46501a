-- Changes rows under indexes, constraints and a trigger, and rolls some changes back.
CREATE TABLE accounts(id INTEGER PRIMARY KEY, email TEXT UNIQUE, balance INT CHECK (balance >= 0));
CREATE INDEX by_balance ON accounts(balance);
CREATE TABLE audit(account INT, change INT);
CREATE TRIGGER log AFTER UPDATE OF balance ON accounts
  BEGIN INSERT INTO audit VALUES (new.id, new.balance - old.balance); END;
BEGIN;
INSERT INTO accounts SELECT value, printf('%x@example.org', value * 40503 % 1000003), value * 31 % 5000
  FROM generate_series(1, 60000);
UPDATE accounts SET balance = balance + id % 70 WHERE id % 2 = 0;
SAVEPOINT fees;
UPDATE accounts SET balance = balance - 100 WHERE balance > 3000;
ROLLBACK TO fees;
DELETE FROM accounts WHERE id % 3 = 0;
INSERT INTO accounts SELECT value, 'new' || value, 5 FROM generate_series(1, 60000, 2) WHERE true
  ON CONFLICT (id) DO UPDATE SET balance = balance + 1;
COMMIT;
SELECT count(*), sum(balance), (SELECT sum(change) FROM audit) FROM accounts;
