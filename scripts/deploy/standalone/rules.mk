# The static program of the archives. scripts/deploy/build-archive runs this with a SYSROOT.

STANDALONE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard scripts/deploy/standalone/*.c))

# See accounts.c and left_out.c.
STANDALONE_WRAPPED := getpwnam getpwuid getgrouplist dlopen __libc_dlopen_mode
UNUSED_TLS = $(filter-out gnutls_global_%,$(filter gnutls_%, \
	$(sort $(shell nm --quiet --undefined-only $(SYSROOT)/usr/lib/$(MACHINE)-linux-gnu/libmicrohttpd.a))))

# libiberty comes last, since it has its own versions of some of the C library's functions.
STANDALONE_LDLIBS = $(shell $(PKG_CONFIG) --static --libs $(filter-out libmicrohttpd,$(LIBRARIES))) \
	-lmicrohttpd -lZydis -leu -lm -lc -liberty

# It links every time, as make does not know the libraries. standalone.inputs lists what went in.
install-standalone: $(MAIN:%.c=$(BUILD)/%.o) $(STANDALONE_OBJECTS) $(ARCHIVE) install-integration install-manual
	install -d $(DESTDIR)$(bindir)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -static-pie -s -Wl,--trace,--gc-sections,--build-id=sha1,-z,relro,-z,now \
		$(STANDALONE_WRAPPED:%=-Wl,--wrap=%) $(foreach name,$(UNUSED_TLS),-Wl,--defsym=$(name)=abort) $(filter %.o %.a,$^) \
		$(STANDALONE_LDLIBS) -o $(DESTDIR)$(bindir)/spgo-bpf >$(BUILD)/standalone.inputs
	install -D -m 644 docs/spgo-bpf.1 $(DESTDIR)$(mandir)/man1/spgo-bpf.1

-include $(wildcard $(STANDALONE_OBJECTS:.o=.d))
