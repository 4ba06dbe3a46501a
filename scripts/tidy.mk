# `make tidy` runs clang-tidy on each C file that has changed, or whose headers have, since it last passed.
# `make build/user/base/log.tidy` checks one.

CLANG_TIDY ?= clang-tidy-19

# The kernel module and the emulated PMU compile only within the trees of Linux and QEMU.
TIDY_SOURCES := $(call for_machine,$(shell find bpf scripts tests user -name '*.c' \
	! -path '*/replay_pmu/*' ! -path '*/guest/emulator/*'))
TIDY_STAMPS := $(TIDY_SOURCES:%.c=$(BUILD)/%.tidy)

.PHONY: tidy

tidy: $(TIDY_STAMPS)

TIDY_FLAGS = $(if $(filter %.bpf.c,$<),$(BPF_FLAGS),$(ALL_CPPFLAGS) -std=gnu11 \
	$(SYSROOT:%=--target=$(MACHINE)-linux-gnu --sysroot=%))

# clang-tidy cannot list the headers that it reads, so the compiler does.
$(BUILD)/%.tidy: %.c .clang-tidy | $(SKELETONS)
	@mkdir -p $(@D)
	$(call step,TIDY) $(CLANG_TIDY) --quiet $< -- $(TIDY_FLAGS) -fno-caret-diagnostics && \
		$(BPF_CLANG) $(TIDY_FLAGS) -M $(depend) -MF $@.deps $< && touch $@

-include $(wildcard $(TIDY_STAMPS:=.deps))
