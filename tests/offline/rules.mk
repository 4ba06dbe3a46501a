$(BUILD)/tests/tools/make_perf_data $(BUILD)/tests/tools/trace_emulated: $(BUILD)/tests/lib/trace.o
