# `make dist`, `make deb` and `make image`, and what `make install` places beside the program.

datadir ?= $(prefix)/share
docdir ?= $(datadir)/doc/spgo-bpf
systemdunitdir ?= $(prefix)/lib/systemd/system
bashcompletiondir ?= $(datadir)/bash-completion/completions
zshcompletiondir ?= $(datadir)/zsh/site-functions

# Packages and archives have builds of their own, with hardening flags.
PACKAGES ?= $(BUILD)/packages
PACKAGE_BUILD ?= $(PACKAGES)/build
DIST_BUILD ?= $(PACKAGES)/dist
MACHINES ?= x86_64 aarch64

.PHONY: dist archives deb image fleet-image have-buildah
.PHONY: install-integration uninstall-integration install-manual install-standalone

install: install-integration
uninstall: uninstall-integration

install-integration:
	install -D -m 644 scripts/deploy/spgo-bpf@.service $(DESTDIR)$(systemdunitdir)/spgo-bpf@.service
	sed -i 's|@bindir@|$(bindir)|' $(DESTDIR)$(systemdunitdir)/spgo-bpf@.service
	install -D -m 644 scripts/deploy/completion/spgo-bpf.bash $(DESTDIR)$(bashcompletiondir)/spgo-bpf
	install -D -m 644 scripts/deploy/completion/_spgo-bpf $(DESTDIR)$(zshcompletiondir)/_spgo-bpf

uninstall-integration:
	rm -f $(DESTDIR)$(systemdunitdir)/spgo-bpf@.service $(DESTDIR)$(bashcompletiondir)/spgo-bpf \
		$(DESTDIR)$(zshcompletiondir)/_spgo-bpf

# For those who have no checkout: the pages, and the files that they tell the reader to copy.
install-manual:
	install -d $(DESTDIR)$(docdir)/examples
	cp -r README.md docs $(DESTDIR)$(docdir)
	rm $(DESTDIR)$(docdir)/docs/spgo-bpf.1
	cp -r tests/workloads/demo.c $(addprefix scripts/deploy/,kubernetes *.y*ml spgo-fleet) $(DESTDIR)$(docdir)/examples

archives: | $(NEEDS)
	$(foreach machine,$(MACHINES),scripts/deploy/build-archive $(VERSION) $(machine) $(DIST_BUILD) $(PACKAGES) &&) true

dist: archives
	scripts/deploy/build-sources $(VERSION) $(PACKAGES) $(MACHINES:%=$(PACKAGES)/spgo-bpf-$(VERSION)-%.tar.gz)

deb:
	scripts/deploy/build-deb $(VERSION) $(PACKAGE_BUILD) $(PACKAGES)

have-buildah:
	@command -v buildah >/dev/null || { echo "images take buildah. Run as root: apt-get install buildah" >&2; false; }

image: have-buildah archives
	scripts/deploy/build-image spgo-bpf $(VERSION) $(PACKAGES) $(MACHINES)

fleet-image: have-buildah archives
	scripts/deploy/build-image spgo-fleet $(VERSION) $(PACKAGES) $(MACHINES)

include scripts/deploy/standalone/rules.mk
