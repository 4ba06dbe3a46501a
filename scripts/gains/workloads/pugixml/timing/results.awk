# Summarizes a test run's report.
BEGIN {
	print "<?query count(//testcase[failure or skipped])?><?query round(sum(//testcase/@time))?>"
	print "<?query //testsuite[count(testcase/failure) > 2][1]/@name?><testsuites>"
	for (i = 0; i < 140; i++) {
		printf "<testsuite name=\"%s\">\n", word()
		for (cases = 1 + below(25); cases > 0; cases--) {
			printf "  <testcase name=\"%s\" time=\"0.%03d\">", words(3), below(999)
			print (below(8) ? below(12) ? "" : "<skipped/>" : "<failure>1 &lt; " words(9) "</failure>") "</testcase>"
		}
		print "</testsuite>"
	}
	print "</testsuites>"
}
