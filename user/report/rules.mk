# The compiler does not list what .incbin reads.
$(BUILD)/user/report/html.o: $(wildcard user/report/assets/*)
