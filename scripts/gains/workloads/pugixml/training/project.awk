# Cross-checks the modules and dependencies of a commented build description.
BEGIN {
	print "<?query count(//module[name = /project/module[1]/needs/name])?>"
	print "<?query count(//*[local-name() = 'scope'][. = 'test']/..)?><project>"
	for (i = 0; i < 190; i++) {
		printf "<!-- %s -->\n<module>\n  <name>m%d</name>\n", words(6), i
		for (needs = 1 + below(12); needs > 0; needs--)
			printf "  <needs><name>m%d</name><scope>%s</scope></needs>\n", below(190), pick("test run")
		print "</module>"
	}
	print "</project>"
}
