# libspgo, and what `make install` places for it, unless INSTALL_LIBRARY is empty.

libdir ?= $(prefix)/lib
includedir ?= $(prefix)/include
pkgconfigdir ?= $(libdir)/pkgconfig
INSTALL_LIBRARY ?= 1

SONAME := libspgo.so.0
SHARED_LIBRARY := $(BUILD)/libspgo.so.$(VERSION)
PUBLIC_OBJECTS := $(patsubst %,$(BUILD)/user/api/%.o,export handle walk)

# Clang leaves the sanitizers' functions for the executable to define.
SHARED_FLAGS := -shared -Wl,-soname,$(SONAME),--version-script=user/api/libspgo.map,--as-needed
ifndef SANITIZE
SHARED_FLAGS += -Wl,--no-undefined
endif

.PHONY: install-library uninstall-library

all: $(SHARED_LIBRARY)
install: $(if $(INSTALL_LIBRARY),install-library)
uninstall: $(if $(INSTALL_LIBRARY),uninstall-library)

# The archive supplies only the objects that the public ones need.
$(SHARED_LIBRARY): $(PUBLIC_OBJECTS) $(ARCHIVE) user/api/libspgo.map
	$(call step,LINK) $(CC) $(ALL_CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) $(filter-out %.map,$^) $(ALL_LDLIBS) -o $@

install-library: $(SHARED_LIBRARY)
	install -D -m 644 -t $(DESTDIR)$(libdir) $<
	ln -sf $(<F) $(DESTDIR)$(libdir)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(libdir)/libspgo.so
	install -D -m 644 -t $(DESTDIR)$(includedir) include/spgo.h
	install -D -m 644 user/api/spgo.pc.in $(DESTDIR)$(pkgconfigdir)/spgo.pc
	sed -i $(foreach name,prefix libdir includedir VERSION,-e 's|@$(name)@|$($(name))|') \
		$(DESTDIR)$(pkgconfigdir)/spgo.pc

uninstall-library:
	rm -f $(addprefix $(DESTDIR)$(libdir)/,$(notdir $(SHARED_LIBRARY)) $(SONAME) libspgo.so) \
		$(DESTDIR)$(includedir)/spgo.h $(DESTDIR)$(pkgconfigdir)/spgo.pc
