# `make` builds build/spgo-bpf. It installs no packages: scripts/demo and scripts/test do.

VERSION := 0.1.0

prefix ?= /usr/local
bindir ?= $(prefix)/bin
mandir ?= $(prefix)/share/man

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
BPF_CLANG ?= $(firstword $(shell command -v clang-19 clang) clang)
BPFTOOL ?= $(firstword $(shell PATH="$$PATH:/usr/sbin"; command -v bpftool) bpftool)

LIBRARIES := glib-2.0 jansson libbpf libcap libdw libelf libmicrohttpd libsystemd libxxhash libzstd zlib

ifneq ($(MAKECMDGOALS),clean)
ifneq ($(shell $(PKG_CONFIG) --exists $(LIBRARIES) && echo found),found)
$(error pkg-config does not find all of: $(LIBRARIES). On Debian, scripts/demo installs them)
endif
endif

# WERROR=1 makes warnings fatal. SANITIZE=address,undefined builds with sanitizers.
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes -Wundef \
	    -Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -DSANITIZED)

ALL_CPPFLAGS := -D_GNU_SOURCE -DSPGO_VERSION='"$(VERSION)"' -Iinclude -Iuser -isystem $(BUILD) \
		$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))) $(CPPFLAGS)
# Each object serves both the program and the shared library.
ALL_CFLAGS := -std=gnu11 -fPIC -fno-semantic-interposition $(WARNINGS) $(SANITIZER_FLAGS) $(CFLAGS)
ALL_LDLIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lZydis -liberty -lm $(LDLIBS)
BPF_FLAGS := -target bpf -mcpu=v3 -std=gnu11 -O2 -g -Wall $(if $(WERROR),-Werror) -Iinclude -Ibpf \
	     -idirafter /usr/include/$(shell uname -m)-linux-gnu -fdebug-prefix-map=$(CURDIR)=.

MAIN := user/cli/main.c
# The generator is a program of its own: see user/record/lookahead/rules.mk.
SOURCES := $(filter-out $(MAIN),$(wildcard user/*/*.c user/record/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
ARCHIVE := $(BUILD)/internal.a
SKELETONS := $(patsubst %.bpf.c,$(BUILD)/%.skel.h,$(wildcard bpf/*.bpf.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))

ifneq ($(filter 1,$(V))$(findstring s,$(firstword -$(MAKEFLAGS))),)
step =
else
step = @printf '  %-8s %s\n' $(1) $@;
endif

.PHONY: all test-programs check install uninstall clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/spgo-bpf

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS)

# The quick tests, which need no root.
check: test-programs
	@BUILD=$(BUILD) tests/run --quick

$(BUILD)/%.bpf.o: %.bpf.c
	@mkdir -p $(@D)
	$(call step,BPF) $(BPF_CLANG) $(BPF_FLAGS) -MMD -MP -c $< -o $@

# Linking drops the DWARF, which would otherwise be embedded in the executable.
$(BUILD)/%.skel.h: $(BUILD)/%.bpf.o
	$(call step,SKELETON) $(BPFTOOL) gen object $(@:.skel.h=.linked.o) $< && \
		$(BPFTOOL) gen skeleton $(@:.skel.h=.linked.o) name $(notdir $*)_bpf >$@

$(BUILD)/%.o: %.c Makefile | $(SKELETONS)
	@mkdir -p $(@D)
	$(call step,CC) $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MD -MP -c $< -o $@

$(ARCHIVE): $(OBJECTS)
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $^

link = $(call step,LINK) $(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(ALL_LDLIBS) -o $@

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
