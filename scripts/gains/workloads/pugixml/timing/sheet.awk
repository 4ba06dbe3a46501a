# Reads columns out of a spreadsheet.
BEGIN {
	print "<?query sum(/sheet/row/c[3][not(@t)]/v)?><?query count(//c[starts-with(@r, 'B')][v > 500])?><sheet>"
	for (row = 1; row <= 370; row++) {
		printf "<row r=\"%d\">", row
		for (column = 0; column < 6; column++)
			printf "<c r=\"%c%d\"%s><v>%d</v></c>", 65 + column, row, (below(3) ? "" : " t=\"s\""), below(999)
		printf "</row>"
	}
	print "</sheet>"
}
