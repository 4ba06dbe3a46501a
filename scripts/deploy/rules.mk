# `make deb` and `make image`, and what `make install` places beside the program.

datadir ?= $(prefix)/share
systemdunitdir ?= $(prefix)/lib/systemd/system
bashcompletiondir ?= $(datadir)/bash-completion/completions
zshcompletiondir ?= $(datadir)/zsh/site-functions

# Packages have a build of their own, with Debian's hardening flags.
PACKAGES ?= $(BUILD)/packages
PACKAGE_BUILD ?= $(PACKAGES)/build
DEB := $(PACKAGES)/spgo-bpf_$(VERSION)_amd64.deb

.PHONY: deb image fleet-image install-integration uninstall-integration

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

deb:
	scripts/deploy/build-deb $(VERSION) $(PACKAGE_BUILD) $(PACKAGES)

image: deb
	scripts/deploy/build-image spgo-bpf $(DEB) $(PACKAGES)

fleet-image: deb
	scripts/deploy/build-image spgo-fleet $(DEB) $(PACKAGES)
