$(addprefix $(BUILD)/tests/tools/,trace_branches trace_counts compare_edges): $(BUILD)/tests/lib/trace.o

test-programs: $(BUILD)/tests/guest/replayer.so

# Never sanitized, since it is preloaded into programs that are not.
$(BUILD)/tests/guest/replayer.so: tests/guest/replayer.c tests/lib/trace.c tests/lib/trace.h
	@mkdir -p $(@D)
	$(call step,LINK) $(CC) $(ALL_CPPFLAGS) $(filter-out $(SANITIZER_FLAGS),$(ALL_CFLAGS)) \
		-shared -fPIC -fvisibility=hidden $(LDFLAGS) $(filter %.c,$^) \
		$(shell $(PKG_CONFIG) --libs glib-2.0 libelf) -o $@
