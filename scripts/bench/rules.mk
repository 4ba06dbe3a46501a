# The benchmarks' own programs. They are built with the tests, so that they cannot rot.

BENCH_SKELETONS := $(BUILD)/scripts/bench/table_designs.skel.h

test-programs: $(BUILD)/scripts/bench/table_designs

$(BUILD)/scripts/bench/table_designs.o $(BUILD)/scripts/bench/table_designs.tidy: $(BENCH_SKELETONS)

$(BUILD)/scripts/bench/table_designs: %: %.o $(BUILD)/tests/lib/trace.o $(ARCHIVE)
	$(link)

test-programs: $(BUILD)/scripts/bench/block_overlap

$(BUILD)/scripts/bench/block_overlap: %: %.o $(ARCHIVE)
	$(link)

test-programs: $(BUILD)/scripts/bench/fleet_counts

$(BUILD)/scripts/bench/fleet_counts: %: %.o $(ARCHIVE)
	$(link)

test-programs: $(BUILD)/scripts/bench/correction_time

$(BUILD)/scripts/bench/correction_time: %: %.o $(BUILD)/tests/lib/simulation.o $(ARCHIVE)
	$(link)

test-programs: $(BUILD)/scripts/bench/odds_error

$(BUILD)/scripts/bench/odds_error: %: %.o $(ARCHIVE)
	$(link)
