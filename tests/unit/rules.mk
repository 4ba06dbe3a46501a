$(BUILD)/tests/unit/flow_test: $(BUILD)/tests/lib/simulation.o
