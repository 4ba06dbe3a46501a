# Builds app from main.c, with the profile if there is one: app.prof for clang, app.afdo for GCC.
CFLAGS ?= -O2
OBJECTS := main.o

ifneq ($(findstring clang,$(shell $(CC) --version)),)
PROFILE := $(wildcard app.prof)
PROBES := -fpseudo-probe-for-profiling -ffunction-sections -fno-unique-internal-linkage-names
PGO_FLAGS := -fdebug-info-for-profiling $(PROBES) $(PROFILE:%=-fprofile-sample-use=%)
TUNING := -mllvm -sample-profile-use-profi -mllvm -pgso=false -mllvm -inline-cold-callsite-threshold=225
$(OBJECTS): override CFLAGS += $(if $(PROFILE),$(TUNING))
else
PROFILE := $(wildcard app.afdo)
TUNING := $(if $(filter 11 12,$(shell $(CC) -dumpversion)),-fno-tree-loop-if-convert,-fprofile-partial-training)
PGO_FLAGS := -gno-record-gcc-switches $(PROFILE:%=$(TUNING) -fauto-profile=%)
endif

override CFLAGS += -g $(PGO_FLAGS) -ffile-prefix-map="$$PWD"=.

app: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--build-id $^ $(LDLIBS) -o $@

$(OBJECTS): $(PROFILE)

.PHONY: clean
clean:
	$(RM) app $(OBJECTS)
