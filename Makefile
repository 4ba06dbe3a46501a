# `make` builds build/spgo-bpf. It installs no packages: scripts/demo and scripts/test do.

VERSION := 0.1.0

prefix ?= /usr/local
bindir ?= $(prefix)/bin
mandir ?= $(prefix)/share/man

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
ifndef BPF_CLANG
BPF_CLANG := $(shell scripts/needs --clang)
endif
BPFTOOL ?= $(firstword $(shell PATH="$$PATH:/usr/sbin"; command -v bpftool) bpftool)

# The machine that the program is for: x86_64 or aarch64. For a cross build, CC names the compiler for that machine,
# and SYSROOT the directory with its libraries. scripts/lib/sysroot.sh supplies both.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
ifdef SYSROOT
PKG_CONFIG_FOR_BUILD := $(PKG_CONFIG)
override PKG_CONFIG := env PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_PATH= \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(MACHINE)-linux-gnu/pkgconfig:$(SYSROOT)/usr/share/pkgconfig $(PKG_CONFIG)
endif

# scripts/needs says which of these is missing, so pkg-config need not.
LIBRARIES := glib-2.0 jansson libbpf libcap libdw libelf libmicrohttpd libsystemd libxxhash libzstd zlib

# WERROR=1 makes warnings fatal. SANITIZE=address,undefined builds with sanitizers.
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes -Wundef \
	    -Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -DSANITIZED)

ALL_CPPFLAGS := -D_GNU_SOURCE -DSPGO_VERSION='"$(VERSION)"' -Iinclude -Iuser -isystem $(BUILD) \
		$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null)) $(CPPFLAGS)
# Each object serves both the program and the shared library.
ALL_CFLAGS := -std=gnu11 -fPIC -fno-semantic-interposition $(WARNINGS) $(SANITIZER_FLAGS) $(CFLAGS)
ALL_LDLIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -lZydis -liberty -lm $(LDLIBS)
BPF_FLAGS := -target bpf -mcpu=v3 -std=gnu11 -O2 -g -Wall $(if $(WERROR),-Werror) -Iinclude -Ibpf \
	     -D__TARGET_ARCH_$(if $(filter aarch64,$(MACHINE)),arm64,x86) $(SYSROOT:%=--sysroot=%) \
	     -idirafter $(SYSROOT)/usr/include/$(MACHINE)-linux-gnu -fdebug-prefix-map=$(CURDIR)=.

# $(call for_machine,FILES): a file named x86_* or aarch64_* is for that machine alone, unless it is part of a decoder.
OTHER_MACHINE := $(if $(filter aarch64,$(MACHINE)),x86,aarch64)
for_machine = $(foreach file,$(1),$(if $(filter-out $(OTHER_MACHINE)_decoder%, \
	$(filter $(OTHER_MACHINE)_%,$(notdir $(file)))),,$(file)))

MAIN := user/cli/main.c
# The generator is a program of its own: see user/record/lookahead/rules.mk.
SOURCES := $(call for_machine,$(filter-out $(MAIN),$(wildcard user/*/*.c user/record/*/*.c)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
ARCHIVE := $(BUILD)/internal.a
NEEDS := $(BUILD)/needs.checked
SKELETONS := $(patsubst %.bpf.c,$(BUILD)/%.skel.h,$(wildcard bpf/*.bpf.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(call for_machine,$(wildcard tests/unit/*_test.c)))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(call for_machine,$(wildcard tests/tools/*.c)))

ifneq ($(filter 1,$(V))$(findstring s,$(firstword -$(MAKEFLAGS))),)
step =
else
step = @printf '  %-8s %s\n' $(1) $@;
endif

# A list of headers names its target by the variable, so that it holds however the next make spells BUILD.
depend = -MP -MT '$(patsubst $(BUILD:./%=%)/%,$$(BUILD)/%,$@)'

.PHONY: all test-programs check install uninstall clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/spgo-bpf

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS)

# The quick tests, which need no root.
check: test-programs
	@BUILD=$(BUILD) tests/run --quick

$(NEEDS): scripts/needs
	@CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' BPF_CLANG='$(BPF_CLANG)' BPFTOOL='$(BPFTOOL)' $<
	@mkdir -p $(@D) && touch $@

$(BUILD)/%.bpf.o: %.bpf.c | $(NEEDS)
	@mkdir -p $(@D)
	$(call step,BPF) $(BPF_CLANG) $(BPF_FLAGS) -MMD $(depend) -c $< -o $@

# Linking drops the DWARF, which would otherwise be embedded in the executable.
$(BUILD)/%.skel.h: $(BUILD)/%.bpf.o
	$(call step,SKELETON) $(BPFTOOL) gen object $(@:.skel.h=.linked.o) $< && \
		$(BPFTOOL) gen skeleton $(@:.skel.h=.linked.o) name $(notdir $*)_bpf >$@

$(BUILD)/%.o: %.c Makefile | $(SKELETONS)
	@mkdir -p $(@D)
	$(call step,CC) $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MD $(depend) -c $< -o $@

$(ARCHIVE): $(OBJECTS)
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $^

link = $(call step,LINK) $(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(ALL_LDLIBS) -o $@

# A program that the build itself runs has its objects in $(FOR_BUILD), and is linked by $(link_for_build).
ifdef SYSROOT
CC_FOR_BUILD ?= cc
FOR_BUILD := $(BUILD)/for-build
LIBRARIES_FOR_BUILD := glib-2.0 libzstd
FLAGS_FOR_BUILD := -std=gnu11 -O2 -D_GNU_SOURCE -Iinclude -Iuser \
	$(shell $(PKG_CONFIG_FOR_BUILD) --cflags $(LIBRARIES_FOR_BUILD))
link_for_build = $(call step,LINK) $(CC_FOR_BUILD) $^ \
	$(shell $(PKG_CONFIG_FOR_BUILD) --libs $(LIBRARIES_FOR_BUILD)) -lZydis -o $@

$(FOR_BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(call step,CC) $(CC_FOR_BUILD) $(FLAGS_FOR_BUILD) -MD $(depend) -c $< -o $@
else
FOR_BUILD := $(BUILD)
link_for_build = $(link)
endif

$(BUILD)/spgo-bpf: $(MAIN:%.c=$(BUILD)/%.o) $(ARCHIVE)
	$(link)

$(UNIT_TESTS): ALL_LDLIBS += -lcmocka
$(UNIT_TESTS) $(TEST_TOOLS): %: %.o $(ARCHIVE)
	$(link)

install: all
	install -D -m 755 $(BUILD)/spgo-bpf $(DESTDIR)$(bindir)/spgo-bpf
	install -D -m 644 docs/spgo-bpf.1 $(DESTDIR)$(mandir)/man1/spgo-bpf.1

uninstall:
	rm -f $(DESTDIR)$(bindir)/spgo-bpf $(DESTDIR)$(mandir)/man1/spgo-bpf.1

clean:
	rm -rf $(BUILD)

-include $(wildcard user/*/rules.mk user/record/*/rules.mk tests/*/rules.mk scripts/*/rules.mk) scripts/tidy.mk
-include $(wildcard $(OBJECTS:.o=.d) $(addprefix $(BUILD)/,$(MAIN:.c=.d) bpf/*.d tests/*/*.d scripts/*/*.d))
