# The compiler does not list what .incbin reads.
$(BUILD)/user/report/html.o: $(wildcard user/report/assets/*)
# Link-time optimization would part the embedded files from the code that names them.
$(BUILD)/user/report/html.o: private ALL_CFLAGS += -fno-lto
