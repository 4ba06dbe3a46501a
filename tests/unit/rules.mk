$(BUILD)/tests/unit/correction_test: $(BUILD)/tests/lib/simulation.o
