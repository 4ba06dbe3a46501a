$(BUILD)/tests/tools/trace_branches $(BUILD)/tests/tools/trace_counts: $(BUILD)/tests/lib/trace.o
