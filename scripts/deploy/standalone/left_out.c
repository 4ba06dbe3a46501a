/* What the bundled libraries would otherwise bring along. */
#include <stddef.h>

void *load_no_module(const char *name, int mode) __asm__("__wrap___libc_dlopen_mode");
void *load_no_library(const char *name, int mode) __asm__("__wrap_dlopen");
int gnutls_global_init(void);
void gnutls_global_deinit(void);

/*
 * Even a static glibc loads the system's modules for name services and character sets. They are
 * made for another release of it, and crash. Without them it has its own for files, DNS and UTF-8.
 */
void *load_no_module(const char *name, int mode)
{
	return NULL;
}

/* Likewise for what libdw and libsystemd use if they find it. */
void *load_no_library(const char *name, int mode)
{
	return NULL;
}

/*
 * libmicrohttpd calls these two in any program. It calls the rest of GnuTLS only to serve HTTPS,
 * which we never ask for, so rules.mk binds those to abort().
 */
int gnutls_global_init(void)
{
	return 0;
}

void gnutls_global_deinit(void)
{
}
